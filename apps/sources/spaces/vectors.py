"""Finds the chunks whose vectors are missing or stale, and writes them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from apps.sources.models import Chunk, Document, Embedding, EmbeddingSpace
from apps.sources.ranking import indexed_text
from apps.sources.spaces import embedders
from apps.sources.spaces.mirroring import note_changes
from apps.sources.spaces.state import hold_spaces

# A document that is pending will be embedded by its own job, and a disabled one when it is enabled.
SEARCHABLE = Q(document__status=Document.Status.READY, document__enabled=True)


def is_current_in(space: EmbeddingSpace) -> Exists:
    """A condition on chunks."""
    return Exists(_current(space).filter(chunk=OuterRef("id"), digest=OuterRef("digest")))


def next_batch(chunks: QuerySet[Chunk], size: int) -> list[Chunk]:
    return list(chunks.annotate(title=F("document__title")).order_by("id")[:size])


def embed_chunks(space: EmbeddingSpace, batch: Sequence[Any], *, twin: EmbeddingSpace | None = None) -> None:
    """Call it outside any transaction. `twin` has the same model, so its vectors are copied."""
    vectors: dict[int, Any] = {}
    if twin:
        copies = _current(twin).filter(chunk__in=[row.id for row in batch])
        digests = {row.id: row.digest for row in batch}
        vectors = {copy.chunk_id: copy.vector for copy in copies if copy.digest == digests[copy.chunk_id]}
    if rest := [row for row in batch if row.id not in vectors]:
        made = embedders.embed(space, [indexed_text(row.title, row, row.note) for row in rest], "document")
        vectors |= zip((row.id for row in rest), made, strict=True)
    by_document = defaultdict(list)
    for row in batch:
        by_document[row.document_id].append(row)
    for rows in by_document.values():
        _store(space, rows, vectors)


def _current(space: EmbeddingSpace) -> QuerySet[Embedding]:
    return Embedding.objects.filter(space=space, conversion=embedders.conversion_of(space))


@transaction.atomic
def _store(space: EmbeddingSpace, rows: Sequence[Chunk], vectors: Mapping[int, Any]) -> None:
    """Drops the vector of a chunk that was deleted or changed while the model ran."""
    list(Document.objects.filter(id=rows[0].document_id).select_for_update().values("id"))
    if space not in hold_spaces():
        return
    now = dict(Chunk.objects.filter(id__in=[row.id for row in rows]).values_list("id", "digest"))
    shared = {"space": space, "conversion": embedders.conversion_of(space)}
    kept = [row for row in rows if now.get(row.id) == row.digest]
    Embedding.objects.bulk_create(
        [Embedding(chunk_id=row.id, vector=vectors[row.id], digest=row.digest, **shared) for row in kept],
        update_conflicts=True,
        unique_fields=["chunk", "space"],
        update_fields=["vector", "digest", "conversion"],
    )
    note_changes([space], [row.id for row in kept])
