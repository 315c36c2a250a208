"""For writing the output schemas of Tenet's own prompts."""

from typing import Any


def object_of(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def list_of(items: Any, most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "maxItems": most}
