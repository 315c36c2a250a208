"""Keeps the vectors in step with the chunks."""

from collections.abc import Mapping, Sequence

from django.db import transaction

from apps.common.database.connections import release_connection
from apps.inference.local import embedder
from apps.sources.models import Chunk, Document, Embedding
from apps.sources.ranking import indexed_text
from apps.sources.spaces.registry import active_space

# A long document goes back in the queue after this many chunks, so that others get a turn.
CHUNKS_PER_JOB = 96


def embed_next_chunks(document: Document) -> None:
    """Call it outside any transaction."""
    space = active_space()
    batch = list(document.chunks.exclude(embeddings__space=space).order_by("start")[:CHUNKS_PER_JOB])
    if not batch:
        return
    release_connection()
    texts = [indexed_text(document.title, row, row.note) for row in batch]
    vectors = dict(zip((row.id for row in batch), embedder(space.model).embed_passages(texts), strict=True))
    with transaction.atomic():
        list(Document.objects.filter(id=document.id).select_for_update().values("id"))
        alive = Chunk.objects.filter(id__in=vectors).values_list("id", flat=True)
        rows = [Embedding(chunk_id=chunk, space=space, vector=vectors[chunk]) for chunk in alive]
        Embedding.objects.bulk_create(rows, ignore_conflicts=True)


def is_embedded(document: Document) -> bool:
    """Asked in the transaction that makes the document ready, under its lock."""
    return not document.chunks.exclude(embeddings__space=active_space()).exists()


def carry_over(old_by_new: Mapping[int, int]) -> None:
    """New chunks take the vectors of old ones with the same digest, which are about to go."""


def forget(chunk_ids: Sequence[int]) -> None:
    """Called in the transaction that deletes these chunks, before it does."""


def chunks_changed(document: Document) -> None:
    """Called in the transaction that gave some of a ready document's chunks a new note and digest."""


def access_changed(document: Document) -> None:
    """Called in the transaction that changed a document's scopes, or enabled or disabled it."""
