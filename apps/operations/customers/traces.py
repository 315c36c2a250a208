"""A customer's model calls: their traces, in the table and in the archives, and what was cached of them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef

from apps.conversations.models import Turn
from apps.inference.archives import Archive, Row
from apps.inference.models import CachedReply, IdempotentRequest, Trace
from apps.inference.traces import CONVERSATION_KEY
from apps.operations.customers.clues import Clues, ids_in, ids_of, in_batches
from apps.operations.customers.published import PublishedQuestions
from apps.operations.customers.words import OwnWords

# These are other customers', whatever they hold.
_REAL_TURNS = Turn.objects.filter(conversation__is_trial=False)


def remove_traces(clues: Clues) -> int:
    if clues.since:
        words = OwnWords(clues.said)
        loose = Trace.objects.filter(
            ~Exists(_REAL_TURNS.filter(id=OuterRef("turn_id"))), created_at__gte=clues.since
        )
        for batch in in_batches(loose, "id", "turn_id", "metadata", "messages"):
            _note_quoting(batch, words, clues)
    traces = Trace.objects.filter(clues.traces_linked())
    clues.other_ids |= ids_of(traces)
    return traces.delete()[0]


def remove_archived(archives: Sequence[Archive], clues: Clues) -> int:
    words = OwnWords(clues.said)
    published = PublishedQuestions(clues, words)

    def without_theirs(rows: list[Row]) -> list[Row]:
        if clues.since:
            since = clues.since.replace(microsecond=0)  # An archive keeps only milliseconds.
            later = [row for row in rows if datetime.fromisoformat(row["created_at"]) >= since]
            real = ids_of(_REAL_TURNS.filter(id__in={row["turn_id"] for row in later}))
            _note_quoting([row for row in later if row["turn_id"] not in real], words, clues)
        theirs = {row["id"] for row in clues.linked_among(rows)}
        clues.other_ids |= theirs
        return [published.struck_from(row) for row in rows if row["id"] not in theirs]

    return sum(archive.rewrite(without_theirs) for archive in archives)


def empty_caches(clues: Clues) -> None:
    """Call it once their traces are known. A cached reply does not say whom it was for, so they all go."""
    CachedReply.objects.all().delete()
    ids = clues.ids
    for batch in in_batches(IdempotentRequest.objects.all(), "content"):
        theirs = [row["pk"] for row in batch if ids & ids_in(bytes(row["content"]).decode(errors="replace"))]
        IdempotentRequest.objects.filter(pk__in=theirs).delete()


def _note_quoting(traces: Sequence[dict[str, Any]], words: OwnWords, clues: Clues) -> None:
    """With one trace of a turn go the others, which may put the same in a model's words."""
    for trace in traces:
        shown = [[said.get("content"), said.get("tool_calls")] for said in trace["messages"]]
        if CONVERSATION_KEY not in trace["metadata"] and words.stand_in(shown):
            (clues.turns if trace["turn_id"] else clues.traces).add(str(trace["turn_id"] or trace["id"]))
