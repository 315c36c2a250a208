"""Writes a document's chunks, with all that is indexed for them. Call it under the document's lock."""

import hashlib
from collections.abc import Mapping, Sequence

from apps.sources.models import Chunk, Document
from apps.sources.postings import add_postings, remove_postings
from apps.sources.ranking import indexed_text, searchable_text
from apps.sources.spaces import embedding
from apps.sources.values import Piece


def replace_chunks(document: Document, pieces: Sequence[Piece]) -> None:
    """A piece whose words have not changed keeps its note and vectors, which cost time or money to make."""
    old = list(document.chunks.all())
    notes = {searchable_text(document.title, row): row.note for row in old}
    by_digest = {row.digest: row.id for row in old}
    new = [Chunk(document=document, **vars(piece) | {"headings": list(piece.headings)}) for piece in pieces]
    for row in new:
        _annotate(document, row, notes.get(searchable_text(document.title, row), ""))
    Chunk.objects.bulk_create(new, batch_size=500)
    embedding.carry_over({row.id: by_digest[row.digest] for row in new if row.digest in by_digest})
    _remove([row.id for row in old])
    _post(document, new)


def remove_chunks(document: Document) -> None:
    _remove(list(document.chunks.values_list("id", flat=True)))


def set_notes(document: Document, notes: Mapping[int, str]) -> None:
    rows = list(document.chunks.filter(id__in=notes))
    for row in rows:
        _annotate(document, row, notes[row.id])
    Chunk.objects.bulk_update(rows, ["note", "digest"])
    remove_postings([row.id for row in rows])
    _post(document, rows)
    embedding.chunks_changed(document)


def _annotate(document: Document, row: Chunk, note: str) -> None:
    row.note = note
    row.digest = hashlib.sha256(indexed_text(document.title, row, note).encode()).hexdigest()


def _post(document: Document, rows: Sequence[Chunk]) -> None:
    add_postings({row.id: indexed_text(document.title, row, row.note) for row in rows}, document.language)


def _remove(chunk_ids: Sequence[int]) -> None:
    if chunk_ids:
        embedding.forget(chunk_ids)
        remove_postings(chunk_ids)
        Chunk.objects.filter(id__in=chunk_ids).only("id").delete()
