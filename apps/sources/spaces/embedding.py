"""Keeps the vectors in step with one document's chunks."""

from collections.abc import Mapping, Sequence
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F, QuerySet

from apps.jobs.outbox import JobKind, Queue
from apps.sources.models import Chunk, Document, EmbeddingSpace
from apps.sources.spaces.mirroring import note_changes
from apps.sources.spaces.state import active_space, hold_spaces, showing_errors
from apps.sources.spaces.vectors import SEARCHABLE, embed_chunks, is_current_in, next_batch

# A long document goes back in the queue after this many chunks, so that others get a turn.
CHUNKS_PER_JOB = 96

_COPY = """
    INSERT INTO sources_embedding (chunk_id, space_id, vector, digest, conversion)
    SELECT pair.new, space_id, vector, digest, conversion
    FROM unnest(%s::bigint[], %s::bigint[]) AS pair (new, old) JOIN sources_embedding ON chunk_id = pair.old
    WHERE space_id = ANY(%s)
"""


def embed_next_chunks(document: Document) -> None:
    """Call it outside any transaction. A space that is being built fetches its own."""
    _embed_next(document.chunks.filter(document__chunked_revision=F("document__revision")))


def is_embedded(document: Document) -> bool:
    """Asked in the transaction that makes the document ready, under its lock."""
    return not _lacking(document.chunks.all(), hold_spaces()[0]).exists()


def carry_over(old_by_new: Mapping[int, int]) -> None:
    """New chunks take the vectors of old ones with the same digest, which are about to go."""
    if old_by_new:
        spaces = hold_spaces()
        with connection.cursor() as cursor:
            cursor.execute(_COPY, [list(old_by_new), list(old_by_new.values()), [each.id for each in spaces]])
        note_changes(spaces, old_by_new)


def forget(chunk_ids: Sequence[int]) -> None:
    """Called in the transaction that deletes these chunks, before it does."""
    note_changes(hold_spaces(), chunk_ids)


def chunks_changed(document: Document) -> None:
    """Called in the transaction that gave some of a ready document's chunks a new note and digest."""
    _request_refresh(str(document.id))


def access_changed(document: Document) -> None:
    """Called in the transaction that changed a document's scopes, or enabled or disabled it."""
    note_changes(hold_spaces(), document.chunks.values_list("id", flat=True))
    _request_refresh(str(document.id))  # The model may have changed while it was disabled.


def _lacking(chunks: QuerySet[Chunk], space: EmbeddingSpace) -> QuerySet[Chunk]:
    return chunks.filter(~is_current_in(space))


def _searchable(document_id: str) -> QuerySet[Chunk]:
    return Chunk.objects.filter(SEARCHABLE, document=UUID(document_id))


def _embed_next(chunks: QuerySet[Chunk]) -> None:
    space = active_space()
    if batch := next_batch(_lacking(chunks, space), CHUNKS_PER_JOB):
        with showing_errors(space):
            embed_chunks(space, batch)


def _request_refresh(document_id: str) -> None:
    if _lacking(_searchable(document_id), hold_spaces()[0]).exists():
        REFRESH.enqueue({"document_id": document_id}, ordering_key=f"vectors.{document_id}")


def _refresh(document_id: str) -> None:
    _embed_next(_searchable(document_id))
    with transaction.atomic():
        _request_refresh(document_id)


REFRESH = JobKind("document.refresh_vectors", Queue.INDEXING, _refresh)
