"""Compares two JSON Schemas, as far as Pydantic writes them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from typing import Any

Json = dict[str, Any]

_FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_FORMS = ("format", "pattern", "multipleOf", "uniqueItems")


@dataclass
class Comparison:
    """What callers send may only widen. What they get back may only gain fields and enum values."""

    old_root: Json
    new_root: Json
    is_sent: bool
    _entered: set[tuple[int, int]] = field(default_factory=set)

    def breaks(self, old: Json, new: Json, at: str) -> list[str]:
        olds, news = _choices(old, self.old_root), _choices(new, self.new_root)
        if self.is_sent:
            groups = [[(before, after) for after in news] for before in olds]
        else:
            groups = [[(before, after) for before in olds] for after in news]
        found = []
        for pairs in groups:
            alike = [pair for pair in pairs if self._types_fit(*pair)]
            changed = [f"{at}: its type was {_named(olds)}, and is {_named(news)}"]
            closest = min([self._within(*pair, at) for pair in alike] or [changed], key=len)
            found += closest
        if self.is_sent and old.get("default") is not None and new.get("default") != old["default"]:
            found.append(f"{at}: its default was {old['default']!r}, and is {new.get('default')!r}")
        return list(dict.fromkeys(found))

    def _types_fit(self, old: Json, new: Json) -> bool:
        narrow, wide = (old, new) if self.is_sent else (new, old)
        kinds = narrow.get("type"), wide.get("type")
        return kinds[1] in (None, kinds[0]) or kinds == ("integer", "number")

    def _within(self, old: Json, new: Json, at: str) -> list[str]:
        pair = id(old), id(new)
        if pair in self._entered:  # A schema can hold itself.
            return []
        self._entered.add(pair)
        try:
            own = _narrowings(old, new) if self.is_sent else _withdrawals(old, new)
            return [*(f"{at}: {each}" for each in own), *self._inside(old, new, at)]
        finally:
            self._entered.remove(pair)

    def _inside(self, old: Json, new: Json, at: str) -> Iterator[str]:
        for name, before in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.breaks(before, new["properties"][name], f"{at} > {name}")
            else:
                yield f"{at}: {name} is gone"
        for key in ("items", "additionalProperties"):
            before, after = (each if isinstance(each, dict) else {} for each in (old.get(key), new.get(key)))
            if before or after:
                yield from self.breaks(before, after, f"{at} > each")


def _narrowings(old: Json, new: Json) -> Iterator[str]:
    yield from (
        f"{name} is now required" for name in new.get("required", []) if name not in old.get("required", [])
    )
    for key in _FLOORS + _CEILINGS:
        if key in new and (
            key not in old or (new[key] > old[key] if key in _FLOORS else new[key] < old[key])
        ):
            yield f"its {key} is now {new[key]}"
    yield from (f"its {key} is now {new[key]}" for key in _FORMS if key in new and new[key] != old.get(key))
    if taken := _values(new):
        if not _values(old):
            yield f"it now takes only {taken}"
        yield from (f"it no longer takes {value!r}" for value in _values(old) if value not in taken)
    if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        yield "it now refuses unknown fields"


def _withdrawals(old: Json, new: Json) -> Iterator[str]:
    for name in old.get("required", []):
        if name in new.get("properties", {}) and name not in new.get("required", []):
            yield f"{name} may now be missing"
    if "format" in old and new.get("format") != old["format"]:
        yield f"its format is no longer {old['format']}"
    if given := _values(new):
        yield from (f"it is no longer ever {value!r}" for value in _values(old) if value not in given)


def _choices(schema: Json, root: Json) -> list[Json]:
    if "$ref" in schema:
        return _choices(reduce(getitem, schema["$ref"].split("/")[1:], root), root)
    parts = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")  # An allOf only wraps a $ref.
    return [choice for part in parts for choice in _choices(part, root)] if parts else [schema]


def _values(schema: Json) -> list[Any]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", []))


def _named(choices: list[Json]) -> str:
    return " or ".join(dict.fromkeys(each.get("type", "anything") for each in choices))
