"""The JSON that each of the turn's model calls must return."""

from typing import Any

from apps.prompts.schema_parts import list_of, object_of
from apps.tools.intents import INTENT
from apps.verification.options import MAX_OPTIONS

MAX_SENTENCES = 12

_TEXT = {"type": "string"}
_WORDS = {"type": "string", "minLength": 1}
_NUMBER = {"type": "integer"}


def _one_of(*values: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}


REWRITE = object_of(question=_TEXT)

# Quotes come before the text, so that a model writes each sentence with its evidence in view.
_SENTENCE = object_of(
    quotes=list_of(object_of(source=_NUMBER, text=_WORDS), 6) | {"minItems": 1},
    text=_WORDS,
    layout=_one_of("prose", "item", "step"),
    check_question=_TEXT,
)
DRAFT = object_of(
    action=_one_of("answer", "clarify", "handoff", "escalate"),
    sentences=list_of(_SENTENCE, MAX_SENTENCES),
    options=list_of(_TEXT, MAX_OPTIONS),
)

DRAFT_OR_INTENT = object_of(
    **DRAFT["properties"] | {"action": _one_of(*DRAFT["properties"]["action"]["enum"], "tool")},
    intent={"anyOf": [INTENT, {"type": "null"}]},
)

CHECK = object_of(answers=list_of(_TEXT, MAX_SENTENCES))

RULING = object_of(
    claims=list_of(object_of(number=_NUMBER, reason=_TEXT, supported={"type": "boolean"}), 100),
    broken_principles=list_of(object_of(number=_NUMBER, reason=_TEXT), 50),
)
