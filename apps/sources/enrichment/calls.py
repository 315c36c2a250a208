"""What a model is asked about a document, and how its reply is tidied."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from apps.budgets.features import Feature
from apps.inference import gateway
from apps.inference.attempts import estimate_tokens
from apps.inference.calls import Call, Verbatim
from apps.inference.gateway import UnusableReply
from apps.prompts.built_in import BuiltInPrompt
from apps.prompts.schema_parts import list_of, object_of
from apps.sources import prompts
from apps.sources.models import Chunk, Document

MAX_NOTE_TOKENS = 100
MAX_SUMMARY_TOKENS = 200
MAX_TOPICS = 5
# A long document is shown a part at a time, after its opening. All calls for one part share that prefix.
PART_CHARACTERS = 24_000
OPENING_CHARACTERS = 2_000
CHUNKS_PER_CALL = 8

_WORDS = {"type": "string", "minLength": 1}
_NOTES = object_of(notes=list_of(object_of(passage={"type": "integer"}, note=_WORDS), CHUNKS_PER_CALL))
_SUMMARY = object_of(summary=_WORDS, topics=list_of(_WORDS, 2 * MAX_TOPICS))


def write_notes(document: Document, waiting: Sequence[Chunk]) -> dict[int, str]:
    """Notes by chunk id for the first few of `waiting`, which are in order."""
    part = waiting[0].start // PART_CHARACTERS
    in_part = [row for row in waiting if row.start // PART_CHARACTERS == part]
    batch = dict(enumerate(in_part[:CHUNKS_PER_CALL], 1))
    # Writing to a provider's cache costs extra, so a part that needs one call does not ask for it.
    has_notes = document.chunks.filter(start__gte=part * PART_CHARACTERS).exclude(note="").exists()
    shown = Verbatim("user", _shown(document, part), ends_prefix=has_notes or len(in_part) > len(batch))
    passages = "\n".join(_json(passage=number, text=row.text) for number, row in batch.items())
    asked = [shown, Verbatim("user", f"Passages:\n{passages}")]
    reply = _ask(Feature.CONTEXT, prompts.CONTEXT, document, asked, _NOTES, 2 * MAX_NOTE_TOKENS * len(batch))
    notes = {
        batch[entry["passage"]].id: note
        for entry in reply["notes"]
        if entry["passage"] in batch and (note := _clipped(entry["note"], MAX_NOTE_TOKENS))
    }
    if not notes:
        raise UnusableReply("The model wrote no note for the passages that it was given.")
    return notes


def summarise(document: Document, topics_in_use: Sequence[str]) -> tuple[str, list[str]]:
    asked = [Verbatim("user", _shown(document, 0)), Verbatim("user", _json(labels_in_use=topics_in_use))]
    reply = _ask(Feature.SUMMARY, prompts.SUMMARY, document, asked, _SUMMARY, 2 * MAX_SUMMARY_TOKENS)
    topics = dict.fromkeys(_clipped(topic, 10).lower() for topic in reply["topics"])
    return _clipped(reply["summary"], MAX_SUMMARY_TOKENS), list(filter(None, topics))[:MAX_TOPICS]


def _ask(
    feature: Feature,
    prompt: BuiltInPrompt,
    document: Document,
    messages: Sequence[Verbatim],
    schema: Mapping[str, Any],
    max_tokens: int,
) -> Any:
    version, rendered = prompt.render({})
    call = Call(
        feature,
        (Verbatim("system", rendered.system), *messages),
        prompt=version,
        schema=schema,
        max_tokens=max_tokens + 200,
        metadata={"document_id": str(document.id)},
        applies_rules=False,
    )
    return gateway.complete(call).output


def _shown(document: Document, part: int) -> str:
    text = document.text[part * PART_CHARACTERS : (part + 1) * PART_CHARACTERS]
    opening = {"opening": document.text[:OPENING_CHARACTERS]} if part else {}
    return "Document:\n" + _json(title=document.title, **opening, text=text)


def _json(**fields: object) -> str:
    return json.dumps(fields, ensure_ascii=False)


def _clipped(text: str, tokens: int) -> str:
    text = " ".join("".join(each for each in text if each.isprintable() or each.isspace()).split())
    while estimate_tokens(text) > tokens * 4 / 3:  # The estimate is a third too high for English.
        text = text[: len(text) * 9 // 10]
        text = text.rpartition(" ")[0] or text
    return text
