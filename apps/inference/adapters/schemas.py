"""Fits a JSON schema to what a vendor can enforce. The caller checks the reply against the original."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from apps.inference.adapters.history import split_system
from apps.inference.contract import Message, Request, Tool

Schema = Mapping[str, Any]

_KEPT = {"type", "description", "title", "enum", "const", "required", "$ref"}
_NAMED = {"properties", "$defs", "definitions"}
# Leaving these out would change a reply's shape, where leaving out a bound only loosens it.
_STRUCTURAL = {"allOf", "patternProperties", "prefixItems", "if", "dependentSchemas", "$dynamicRef"}


class _Unfit(Exception):
    pass


def strict_schema(schema: Schema, *, all_required: bool = False, recursive: bool = False) -> Schema | None:
    """The schema with closed objects and its bounds put in words, or None if no such form allows the same."""
    if schema.get("type") != "object" or "anyOf" in schema or "oneOf" in schema:
        return None
    try:
        _check_references(schema, recursive)
        return _strict(schema, all_required)
    except _Unfit:
        return None


def with_schema_in_words(request: Request) -> Request:
    """For a model that cannot be held to this request's schema."""
    if request.schema is None:
        return request
    words = f"Reply with nothing but JSON that matches this JSON Schema:\n{json.dumps(dict(request.schema))}"
    system, rest = split_system(request.messages)
    return replace(request, schema=None, messages=(Message("system", f"{system}\n\n{words}".strip()), *rest))


def parameters_of(tool: Tool) -> dict[str, Any]:
    """Vendors refuse a tool whose parameters are not declared to be an object."""
    return {"type": "object", "properties": {}, **tool.parameters}


def _strict(node: Any, all_required: bool) -> dict[str, Any]:
    if not isinstance(node, Mapping) or _STRUCTURAL & node.keys():
        raise _Unfit
    fitted: dict[str, Any] = {}
    bounds = {}
    for key, value in node.items():
        if key in _KEPT:
            fitted[key] = value
        elif key in _NAMED:
            fitted[key] = {name: _strict(child, all_required) for name, child in value.items()}
        elif key in ("anyOf", "oneOf"):
            fitted["anyOf"] = [_strict(child, all_required) for child in value]
        elif key == "items":
            fitted[key] = _strict(value, all_required)
        elif key != "additionalProperties" and not key.startswith("$"):
            bounds[key] = value
    if "$ref" in fitted:
        return {"$ref": fitted["$ref"], **{key: fitted[key] for key in _NAMED & fitted.keys()}}
    if bounds:
        fitted["description"] = f"{fitted.get('description', '')} {json.dumps(bounds)}".strip()
    types = _types(fitted)
    if "object" in types:
        fitted |= _closed(node, all_required)
        fitted.setdefault("properties", {})
    if "array" in types and "items" not in fitted:
        raise _Unfit
    return fitted


def _types(fitted: dict[str, Any]) -> Collection[str]:
    if "type" not in fitted and "anyOf" not in fitted:
        values = fitted.get("enum", [fitted.get("const")])
        if not all(isinstance(value, str) for value in values):
            raise _Unfit
        fitted["type"] = "string"
    named = fitted.get("type", [])
    return [named] if isinstance(named, str) else list(named)


def _closed(node: Schema, all_required: bool) -> dict[str, Any]:
    names, required = set(node.get("properties", ())), list(node.get("required", ()))
    # An object that lists its properties loses nothing by being closed. A free-form one would lose all.
    is_open = node.get("additionalProperties", not names) is not False
    if is_open or set(required) - names or (all_required and names - set(required)):
        raise _Unfit
    return {"additionalProperties": False, "required": required}


def _check_references(schema: Schema, recursive: bool) -> None:
    waiting = {
        f"#/{key}/{name}": _references(child)
        for key in ("$defs", "definitions")
        for name, child in schema.get(key, {}).items()
    }
    if _references(schema) - waiting.keys() - ({"#"} if recursive else set()):
        raise _Unfit
    while waiting and not recursive:
        rest = {name: needed for name, needed in waiting.items() if needed & waiting.keys()}
        if len(rest) == len(waiting):
            raise _Unfit
        waiting = rest


def _references(node: Any) -> set[str]:
    if isinstance(node, Mapping):
        own = {node["$ref"]} if isinstance(node.get("$ref"), str) else set()
        return own.union(*map(_references, node.values()))
    return set().union(*map(_references, node)) if isinstance(node, list) else set()
