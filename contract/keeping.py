"""The released contract, which only grows."""

from collections.abc import Callable, Iterable
from pathlib import Path

from contract import breaks

RELEASED = Path(__file__).with_name("released")

_FINDERS: dict[str, Callable[[str, str], Iterable[str]]] = {
    "openapi.json": breaks.in_openapi,
    "openai-style.json": breaks.in_openapi,
    "tenet.proto": breaks.in_proto,
    "command-line.json": breaks.in_command_line,
}


def find_breaks(current: dict[str, str], released: Path = RELEASED) -> list[str]:
    found = []
    for name, find in _FINDERS.items():
        if (released / name).exists():
            found += [f"{name}: {each}" for each in find((released / name).read_text(), current[name])]
        else:
            found.append(f"{name} is missing. Restore it from Git.")
    return found


def refresh(current: dict[str, str], released: Path = RELEASED) -> list[str]:
    """Writes nothing if anything breaks, and returns what does."""
    if not (found := find_breaks(current, released)):
        for name, text in current.items():
            (released / name).write_text(text)
    return found
