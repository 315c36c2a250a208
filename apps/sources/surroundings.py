"""The text around a chunk, where a reply finds the heading above it and the rest of its list."""

from collections.abc import Sequence
from dataclasses import replace

from django.db import connection

from apps.sources.values import Passage

CHUNKS_BEFORE = 4
CHUNKS_AFTER = 3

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
    WHERE chunk.id = ANY(%(chunks)s) AND document.chunked_revision = document.revision
"""


def with_surroundings(passages: Sequence[Passage]) -> list[Passage]:
    """A passage that was deleted or replaced since it was found is left out."""
    chunks = [passage.chunk_id for passage in passages]
    with connection.cursor() as cursor:
        cursor.execute(_AROUND, {"chunks": chunks, "before": CHUNKS_BEFORE, "after": CHUNKS_AFTER})
        around = {chunk: {"before": before, "after": after} for chunk, before, after in cursor.fetchall()}
    return [
        replace(passage, **around[passage.chunk_id]) for passage in passages if passage.chunk_id in around
    ]
