"""The nearest chunks in an embedding space."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db import connection, transaction
from pgvector import HalfVector
from psycopg import sql

from apps.common.database.connections import release_connection
from apps.common.errors import InvalidInput
from apps.inference.local import embedder
from apps.sources.models import EmbeddingSpace
from apps.sources.spaces.registry import active_space
from apps.sources.visibility import VISIBLE_CHUNKS

# HNSW filters as it walks, and gives up before it finds a small share of a large index. Up to this many
# visible chunks, comparing them all is exact and as quick.
EXACT_UP_TO = 2_000
MIN_EF_SEARCH = 200

_HAS_MORE = sql.SQL("{visible} OFFSET %(few)s LIMIT 1")
_EXACT = sql.SQL("""
    SELECT chunk_id, -(vector <#> %(vector)s::halfvec) AS score FROM sources_embedding
    WHERE space_id = {space} AND chunk_id = ANY(ARRAY({visible}))
    ORDER BY score DESC, chunk_id LIMIT %(limit)s
""")
# The space and the cast are literals, or the space's partial index would not match. The filter is a
# subquery for each row, which the planner cannot turn into a join that bypasses that index.
_APPROXIMATE = sql.SQL("""
    SELECT chunk_id, -distance AS score FROM (
        SELECT chunk_id, vector::halfvec({dimension}) <#> %(vector)s::halfvec({dimension}) AS distance
        FROM sources_embedding
        WHERE space_id = {space} AND ({visible} AND chunk.id = chunk_id) IS NOT NULL
        ORDER BY distance LIMIT %(limit)s
    ) AS nearest ORDER BY score DESC, chunk_id
""")
_CONFIGURE = """
    SELECT set_config('hnsw.ef_search', %s, true), set_config('hnsw.iterative_scan', 'relaxed_order', true),
        set_config('jit', 'off', true)
"""


def search_meaning(
    texts: Sequence[tuple[str, float]], *, scopes: Sequence[str], limit: int, vector: Sequence[float] | None
) -> dict[int, float]:
    """Searches for the weighted mean of `texts`, or for the caller's own `vector`."""
    space = active_space()
    release_connection()
    words, weights = zip(*texts, strict=True)
    mean = np.array(vector) if vector else weights @ embedder(space.model).embed_queries(words)
    return search_vectors(space, (mean / np.linalg.norm(mean)).tolist(), scopes=scopes, limit=limit)


def check_vector(vector: Sequence[float]) -> list[float]:
    if len(vector) != (dimension := active_space().dimension):
        raise InvalidInput(f"The vector has {len(vector)} numbers, and the tenant's model gives {dimension}.")
    return list(vector)


def search_vectors(
    space: EmbeddingSpace, vector: Sequence[float], *, scopes: Sequence[str], limit: int
) -> dict[int, float]:
    """Cosine similarities by chunk id, best first, for a vector of unit length."""
    parameters: dict[str, Any] = {
        "vector": HalfVector(list(vector)).to_text(),
        "scopes": list(scopes),
        "limit": limit,
        "few": EXACT_UP_TO,
    }
    with transaction.atomic(), connection.cursor() as cursor:

        def rows(query: sql.SQL) -> list[Any]:
            composed = query.format(visible=VISIBLE_CHUNKS, space=space.pk, dimension=space.dimension)
            cursor.execute(composed.as_string(), parameters)
            return list(cursor.fetchall())

        cursor.execute(_CONFIGURE, [str(max(MIN_EF_SEARCH, limit))])
        found = rows(_APPROXIMATE) if rows(_HAS_MORE) else []
        return dict(found if len(found) == limit else rows(_EXACT))
