"""JSON from outside: well formed, not too deep, and with no text that PostgreSQL would refuse."""

import json
import math
from typing import Any, NoReturn

from apps.common.errors import InvalidInput, TenetError
from apps.common.validation import check_text


def parse_json(body: bytes | str, *, max_depth: int, check_texts: bool = True, what: str = "The body") -> Any:
    """`what` names the text in an error."""
    try:
        value = json.loads(body, parse_constant=_refuse_constant, parse_float=_finite)
    except RecursionError:
        raise _too_deep(max_depth) from None
    except ValueError as error:
        raise TenetError(f"{what} is not valid JSON: {error}.") from None
    _check_levels(value, max_depth=max_depth, check_texts=check_texts)
    return value


def check_depth(text: bytes | str, *, max_depth: int) -> None:
    """For JSON that a library reads. Whatever else is wrong with it is for that library to say."""
    try:
        value = json.loads(text)
    except RecursionError:
        raise _too_deep(max_depth) from None
    except ValueError:
        return
    _check_levels(value, max_depth=max_depth, check_texts=False)


def _check_levels(value: Any, *, max_depth: int, check_texts: bool) -> None:
    level: list[tuple[str, Any]] = [("body", value)]
    for depth in range(max_depth + 1):
        for name, item in level:
            if check_texts and isinstance(item, str):
                check_text(item, f"field {name[:60]!r}", required=False)
        containers = [(name, item) for name, item in level if isinstance(item, dict | list)]
        if containers and depth == max_depth:
            raise _too_deep(max_depth)
        level = [child for name, item in containers for child in _children(name, item)]


def _children(name: str, item: dict[str, Any] | list[Any]) -> list[tuple[str, Any]]:
    if isinstance(item, dict):
        return [*((name, key) for key in item), *item.items()]
    return [(name, element) for element in item if isinstance(element, str | dict | list)]


def _too_deep(max_depth: int) -> InvalidInput:
    return InvalidInput(f"The JSON is nested deeper than the limit of {max_depth} levels.")


def _finite(written: str) -> float:
    """Python would read 1e999 as infinity, which cannot be written as JSON again."""
    if math.isinf(number := float(written)):
        raise ValueError(f"the number {written[:40]} is too large")
    return number


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")
