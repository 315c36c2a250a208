"""`{{name}}`, substituted in one pass. Everything else in a prompt or in a value is just text."""

import json
import re
from collections.abc import Collection, Iterable, Mapping

from apps.common.errors import InvalidInput, TooLarge
from apps.common.validation import check_text

MAX_RENDERED_CHARACTERS = 2_000_000
VARIABLE = re.compile(r"[^\W\d]\w*")
_PLACEHOLDER = re.compile(r"\{\{ *(" + VARIABLE.pattern + r") *\}\}")


def variables_in(*texts: str) -> list[str]:
    return list(dict.fromkeys(name for text in texts for name in _PLACEHOLDER.findall(text)))


def as_texts(given: Mapping[str, object], declared: Collection[str]) -> dict[str, str]:
    if undeclared := [name for name in given if name not in declared]:
        takes = listed(declared) or "none"
        raise InvalidInput(
            f"The prompt does not declare the variable {listed(undeclared)}. It takes {takes}."
        )
    if missing := [name for name in declared if given.get(name) is None]:
        raise InvalidInput(f"The prompt needs a value for {listed(missing)}.")
    return {name: _as_text(name, value) for name, value in given.items()}


def substitute(text: str, values: Mapping[str, str]) -> str:
    # Counted first, because one large value in many places could fill the memory.
    if len(text) + sum(len(values[name]) for name in _PLACEHOLDER.findall(text)) > MAX_RENDERED_CHARACTERS:
        raise TooLarge(
            f"With its values, the prompt is over the limit of {MAX_RENDERED_CHARACTERS:,} characters."
        )
    return _PLACEHOLDER.sub(lambda found: values[found[1]], text)


def listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:64]) for name in list(names)[:20])


def _as_text(name: str, value: object) -> str:
    try:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError):
        raise InvalidInput(f"The variable {name!r} must be text or a JSON value.") from None
    return check_text(text, f"variable {name!r}", required=False)
