"""What changed between two versions, line by line."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

# difflib can take minutes on a long text with many repeated lines.
from rapidfuzz.distance import Levenshtein

Change = Literal["same", "removed", "added"]
Piece = tuple[str, bool]
"""Some text, and whether it is what differs within its line."""

_WORD = re.compile(r"\w+|\W")


@dataclass(frozen=True)
class Line:
    change: Change
    pieces: tuple[Piece, ...]

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.pieces)


def compare(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, list[Line]]:
    """Only the parts that differ, each in full."""
    return {
        part: list(_compare_lines(_lines(old.get(part, "")), _lines(text)))
        for part, text in new.items()
        if text != old.get(part, "")
    }


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []


def _compare_lines(old: list[str], new: list[str]) -> Iterator[Line]:
    for kind, old_start, old_end, new_start, new_end in Levenshtein.opcodes(old, new).as_list():
        before, after = old[old_start:old_end], new[new_start:new_end]
        if kind == "replace":
            for removed, added in zip(before, after, strict=True):
                yield from _compare_words(_WORD.findall(removed), _WORD.findall(added))
        else:
            change: Change = "same" if kind == "equal" else "removed" if before else "added"
            yield from (Line(change, ((text, False),)) for text in before or after)


def _compare_words(old: list[str], new: list[str]) -> Iterator[Line]:
    steps = Levenshtein.opcodes(old, new).as_list()
    yield Line("removed", tuple(("".join(old[i:j]), kind != "equal") for kind, i, j, _, _ in steps if i < j))
    yield Line("added", tuple(("".join(new[i:j]), kind != "equal") for kind, _, _, i, j in steps if i < j))
