"""Reads the chunks that a search found, and the text around the best of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from apps.common.database.prepared import run_prepared
from apps.sources.languages import ENGLISH, passage_language
from apps.sources.ranking import searchable_text
from apps.sources.values import Passage, Piece

CHUNKS_BEFORE = 4
CHUNKS_AFTER = 3

_CHUNKS = """
    SELECT chunk.id, document.id::text, external_id, title, url, document.language,
        start, "end", chunk.text, headings, lead_in, lead_in_start
    FROM sources_chunk chunk JOIN sources_document document ON document.id = chunk.document_id
    WHERE chunk.id = ANY(%s::bigint[]) AND document.status = 'ready' AND document.enabled
"""
_AROUND = """
    SELECT chunk.id,
        substr(document.text, reach.first + 1, chunk.start - reach.first),
        substr(document.text, chunk."end" + 1, reach.last - chunk."end")
    FROM sources_chunk chunk
    JOIN sources_document document ON document.id = chunk.document_id
    CROSS JOIN LATERAL (
        SELECT min(start) AS first, max("end") AS last FROM (
            (SELECT start, "end" FROM sources_chunk WHERE document_id = chunk.document_id
                AND start <= chunk.start ORDER BY start DESC LIMIT %(before)s + 1)
            UNION ALL
            (SELECT start, "end" FROM sources_chunk WHERE document_id = chunk.document_id
                AND start > chunk.start ORDER BY start LIMIT %(after)s)
        ) AS near
    ) AS reach
    WHERE chunk.id = ANY(%(chunks)s::bigint[]) AND document.chunked_revision = document.revision
"""


def read_passages(chunk_ids: Iterable[int], *, all_english: bool) -> dict[int, Passage]:
    """`all_english` spares working out each one's language."""
    rows = run_prepared(_CHUNKS, [list(chunk_ids)])
    found = {}
    for chunk, document, name, title, url, language, start, end, text, above, *lead_in in rows:
        piece = Piece(start, end, text, tuple(above), *lead_in)
        language = ENGLISH if all_english else passage_language(searchable_text(title, piece), language)
        found[chunk] = Passage(chunk, document, name, title, url, piece, language=language)
    return found


def with_surroundings(passages: Sequence[Passage]) -> list[Passage]:
    """There a reply finds the heading above it and the rest of its list.

    A passage that was deleted or replaced since it was found is left out.
    """
    chunks = [passage.chunk_id for passage in passages]
    rows = run_prepared(_AROUND, {"chunks": chunks, "before": CHUNKS_BEFORE, "after": CHUNKS_AFTER})
    around = {chunk: {"before": before, "after": after} for chunk, before, after in rows}
    return [
        replace(passage, **around[passage.chunk_id]) for passage in passages if passage.chunk_id in around
    ]
