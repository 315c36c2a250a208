"""The JSON that each of the turn's model calls must return."""

from typing import Any

from apps.verification.options import MAX_OPTIONS

MAX_SENTENCES = 12

_TEXT = {"type": "string"}
_WORDS = {"type": "string", "minLength": 1}
_NUMBER = {"type": "integer"}


def _object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _list(items: Any, most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "maxItems": most}


def _one_of(*values: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}


REWRITE = _object(question=_TEXT)

# Quotes come before the text, so that a model writes each sentence with its evidence in view.
_SENTENCE = _object(
    quotes=_list(_object(source=_NUMBER, text=_WORDS), 6) | {"minItems": 1},
    text=_WORDS,
    layout=_one_of("prose", "item", "step"),
    check_question=_TEXT,
)
DRAFT = _object(
    action=_one_of("answer", "clarify", "handoff", "escalate"),
    sentences=_list(_SENTENCE, MAX_SENTENCES),
    options=_list(_TEXT, MAX_OPTIONS),
)

CHECK = _object(answers=_list(_TEXT, MAX_SENTENCES))

RULING = _object(
    claims=_list(_object(number=_NUMBER, reason=_TEXT, supported={"type": "boolean"}), 100),
    broken_principles=_list(_object(number=_NUMBER, reason=_TEXT), 50),
)
