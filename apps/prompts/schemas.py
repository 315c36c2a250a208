"""Output schemas. Tenants write them, so none may fetch anything or keep the server busy."""

import json
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import re2
from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError
from jsonschema.validators import extend
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from apps.common.errors import InvalidInput, TenetError
from apps.common.json_input import parse_json

MAX_SCHEMA_CHARACTERS = 50_000
MAX_SCHEMA_DEPTH = 32
MAX_SCHEMA_PARTS = 2_000
MAX_PATTERNS = 100
MAX_OUTPUT_CHARACTERS = 1_000_000
MAX_OUTPUT_DEPTH = 64
MAX_CHECKING_SECONDS = 2.0

# jsonschema would run these on Python's backtracking regex engine or in exponential time, follow
# them to another document or dialect, or silently ignore them.
_REFUSED = (
    *("patternProperties", "unevaluatedProperties", "unevaluatedItems"),
    *("$id", "$schema", "$dynamicRef", "$recursiveRef", "dependencies"),
)
_FENCE = "```"
# One search cannot be interrupted, and at worst takes a step for each character and instruction.
_MAX_PATTERN_STEPS = 200_000_000
_TOO_LONG = "Checking the model's reply against the output schema takes too long."

Keyword = Callable[[Any, Any, Any, Any], Any]


class OutputMismatch(TenetError):
    """Its message quotes the schema and never the output, which nothing has moderated yet."""

    status = 502
    code = "output-mismatch"


def check_schema(schema: object) -> None:
    _checked(_serialised(schema))


def parse_output(text: str, schema: object) -> Any:
    """The JSON value in a model's reply, if it satisfies the schema."""
    check_schema(schema)
    value = _parsed(text)
    if (fault := first_fault(value, schema)) is not None:
        rule = "/".join(map(str, fault.absolute_schema_path))
        reason = f": {fault.message}" if fault.validator == "required" else ""
        raise OutputMismatch(f"The model's reply breaks the output schema at #/{rule}{reason}.")
    return value


def first_fault(value: object, schema: object) -> ValidationError | None:
    try:
        return next(_validator(_checked(_serialised(schema))).iter_errors(value), None)
    except ArithmeticError:
        raise OutputMismatch("The model's reply has a number that is too large to check.") from None


def _serialised(schema: object) -> str:
    if not isinstance(schema, dict):
        raise InvalidInput("The output schema must be a JSON object.")
    try:
        text = json.dumps(schema, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        raise InvalidInput("The output schema holds something that JSON cannot express.") from None
    if len(text) > MAX_SCHEMA_CHARACTERS:
        raise InvalidInput(f"The output schema is over the limit of {MAX_SCHEMA_CHARACTERS:,} characters.")
    return text


@lru_cache(maxsize=128)
def _checked(text: str) -> dict[str, Any]:
    schema: dict[str, Any] = parse_json(text, max_depth=MAX_SCHEMA_DEPTH)
    try:
        Draft202012Validator.check_schema(schema, format_checker=FormatChecker(formats=()))
    except SchemaError as error:
        where = "/".join(map(str, error.absolute_path))
        raise InvalidInput(f"The output schema is not valid at #/{where}: {error.message[:200]}.") from None
    # Generators of schemas put these at the top, where they change nothing that is allowed here.
    schema = {key: value for key, value in schema.items() if key not in ("$schema", "$id")}
    parts = list(_expanded(schema))
    for part in parts:
        if refused := [keyword for keyword in _REFUSED if keyword in part]:
            raise InvalidInput(f"The output schema uses {refused[0]!r}, which is not supported.")
    patterns = {part["pattern"] for part in parts if "pattern" in part}
    if len(patterns) > MAX_PATTERNS:
        raise InvalidInput(f"The output schema has more than {MAX_PATTERNS} patterns.")
    for pattern in patterns:
        _compiled(pattern)
    return schema


def _expanded(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Every part, as often as references repeat it."""
    waiting: list[tuple[Any, tuple[int, ...]]] = [(schema, ())]
    own = set(map(id, _parts(schema)))
    for _ in range(MAX_SCHEMA_PARTS):
        part, above = waiting.pop()
        if id(part) in above:
            raise InvalidInput("The output schema refers to itself. Recursive schemas are not supported.")
        if len(above) > MAX_SCHEMA_DEPTH:
            raise InvalidInput(f"The output schema is nested deeper than {MAX_SCHEMA_DEPTH} levels.")
        if isinstance(part, dict):
            yield part
            referred = [_target(part["$ref"], schema, own)] if "$ref" in part else []
            waiting += [
                (inner, (*above, id(part))) for inner in [*DRAFT202012.subresources_of(part), *referred]
            ]
        if not waiting:
            return
    raise InvalidInput(
        f"With its references written out, the output schema has over {MAX_SCHEMA_PARTS:,} parts."
    )


def _parts(schema: Any) -> Iterator[Any]:
    yield schema
    for inner in DRAFT202012.subresources_of(schema):
        yield from _parts(inner)


def _target(reference: str, schema: dict[str, Any], own: set[int]) -> Any:
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    try:
        target = resolver.lookup(reference).contents if reference.partition("/")[0] == "#" else None
    except (Unresolvable, ValueError, TypeError, AttributeError):
        target = None
    if id(target) not in own:
        raise InvalidInput(
            f"The output schema's $ref {reference[:100]!r} must name a part of it, like '#/$defs/item'."
        )
    return target


def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture, options.max_mem = False, True, 1024 * 1024
    try:
        return re2.compile(pattern, options)
    except re2.error:
        raise InvalidInput(
            f"The output schema's pattern {pattern[:100]!r} is too large or is not RE2 syntax, "
            "which has no lookaround and no backreferences."
        ) from None


def _parsed(text: str) -> Any:
    if len(text) > MAX_OUTPUT_CHARACTERS:
        raise OutputMismatch(f"The model's reply is over the limit of {MAX_OUTPUT_CHARACTERS:,} characters.")
    text = text.strip()
    if text.startswith(_FENCE) and text.endswith(_FENCE):
        text = text.strip("`")
        text = text[4:] if text[:4].lower() == "json" else text
    try:
        value = parse_json(text, max_depth=MAX_OUTPUT_DEPTH)
        json.dumps(value, allow_nan=False)  # 1e999 is read as infinity.
    except (TenetError, ValueError):
        raise OutputMismatch(
            "The model's reply is not usable JSON: it is malformed or too deep, or holds NaN or NUL."
        ) from None
    return value


def _validator(schema: dict[str, Any]) -> Any:
    deadline = time.thread_time() + MAX_CHECKING_SECONDS

    def bounded(keyword: Keyword) -> Keyword:
        def run(*arguments: Any) -> Any:
            if time.thread_time() > deadline:
                raise OutputMismatch(_TOO_LONG)
            return keyword(*arguments)

        return run

    keywords = {**Draft202012Validator.VALIDATORS, "pattern": _pattern, "uniqueItems": _unique_items}
    keywords = {name: bounded(keyword) for name, keyword in keywords.items()}
    checker = extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
    return checker(schema, registry=Registry())  # An empty registry fetches nothing.


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if not isinstance(value, str):
        return
    compiled = _compiled(pattern)
    if len(value) * compiled.programsize > _MAX_PATTERN_STEPS:
        raise OutputMismatch(_TOO_LONG)
    if not compiled.search(value):
        yield ValidationError("does not match")


def _unique_items(validator: Any, wanted: bool, value: Any, schema: Any) -> Iterator[ValidationError]:
    """jsonschema's own compares every pair of objects."""
    if wanted and isinstance(value, list) and len(set(map(_hashable, value))) < len(value):
        yield ValidationError("has repeats")


def _hashable(value: Any) -> object:
    if isinstance(value, dict):
        return frozenset((key, _hashable(inner)) for key, inner in value.items())
    if isinstance(value, list):
        return ("list", *map(_hashable, value))
    return (isinstance(value, bool), value)
