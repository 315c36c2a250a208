"""The default store: an HNSW index for each space, over the vectors where PostgreSQL keeps them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db import connection
from pgvector import HalfVector
from psycopg import sql

from apps.common.database.prepared import run_prepared
from apps.sources.models import EmbeddingSpace
from apps.sources.visibility import HIDDEN_CHUNKS, VISIBLE_CHUNKS

# HNSW filters as it walks, and gives up before it finds a small share of a large index. Up to this many
# visible chunks, comparing them all is exact and as quick.
EXACT_UP_TO = 2_000
# A walk keeps twice the hits that are wanted. At 100,000 chunks, twice that again finds no more right pages.
MIN_EF_SEARCH = 100

# Vectors have unit length, so the inner product (`<#>`) ranks as the cosine does, with less work.
_CREATE = sql.SQL("""
    CREATE INDEX {concurrently} {index} ON sources_embedding
    USING hnsw ((vector::halfvec({dimension})) halfvec_ip_ops) WHERE space_id = {space}
""")
_DROP = sql.SQL("DROP INDEX {concurrently} IF EXISTS {index}")
_IS_VALID = sql.SQL("SELECT FROM pg_index WHERE indexrelid = to_regclass(%(index)s) AND indisvalid")
_EXACT = """
    SELECT chunk_id, -(vector <#> %(vector)s::halfvec) AS score FROM sources_embedding
    WHERE space_id = {space} AND chunk_id = ANY(ARRAY(
        {visible} AND (%(among)s::bigint[] IS NULL OR chunk.id = ANY(%(among)s::bigint[]))
    ))
    ORDER BY score DESC, chunk_id LIMIT {limit}
"""
# The first two subqueries run once, before the index is read. With nothing hidden, the keyword index's count
# of all chunks saves counting them. The last runs for each row: the planner cannot turn it into a join that
# bypasses the index. The space and the cast are literals, or the space's partial index would not match.
_APPROXIMATE = """
    SELECT chunk_id, -distance AS score FROM (
        SELECT chunk_id, vector::halfvec({dimension}) <#> %(vector)s::halfvec({dimension}) AS distance
        FROM sources_embedding
        WHERE space_id = {space}
            AND (SELECT set_config('hnsw.ef_search', {breadth}, true)
                || set_config('hnsw.iterative_scan', 'relaxed_order', true) IS NOT NULL)
            AND (SELECT CASE WHEN EXISTS ({hidden}) THEN EXISTS ({visible} OFFSET {few})
                ELSE EXISTS (SELECT FROM sources_term WHERE term = '' AND chunks > {few}) END)
            AND ({visible} AND chunk.id = chunk_id) IS NOT NULL
        ORDER BY distance LIMIT {limit}
    ) AS nearest ORDER BY score DESC, chunk_id
"""


class PgvectorStore:
    def __init__(self, space: EmbeddingSpace) -> None:
        self._space = space
        self._index = f"embedding_space_{space.id.hex}"

    def create(self) -> None:
        if not self._run(_IS_VALID, index=self._index):
            self.drop()  # An interrupted build leaves an index that no query uses.
            self._run(_CREATE)

    def drop(self) -> None:
        self._run(_DROP)

    def nearest(self, vector: Sequence[float], *, scopes: Sequence[str], limit: int) -> list[int]:
        return list(self.search(vector, scopes=scopes, limit=limit))

    def search(
        self, vector: Sequence[float], *, scopes: Sequence[str], limit: int, proposed: list[int] | None = None
    ) -> dict[int, float]:
        """Cosines, best first, of what these scopes can see now. `proposed` stands in for the index."""
        asked = {"vector": HalfVector(list(vector)).to_text(), "scopes": list(scopes)}
        exact, approximate = _searches(self._space.id, self._space.dimension, limit, EXACT_UP_TO)
        if proposed is not None:
            found = run_prepared(exact, asked | {"among": proposed})
        else:
            found = run_prepared(approximate, asked)
        # With too few, either few are visible and comparing them all is quick, or the index fell short.
        return dict(found if len(found) == limit else run_prepared(exact, asked | {"among": None}))

    def _run(self, statement: sql.SQL, **parameters: Any) -> list[Any]:
        composed = statement.format(
            space=str(self._space.id),
            dimension=self._space.dimension,
            index=sql.Identifier(self._index),
            # Only a new tenant's index is made in a transaction, and nothing can be waiting for its table.
            concurrently=sql.SQL("" if connection.in_atomic_block else "CONCURRENTLY"),
        )
        with connection.cursor() as cursor:
            cursor.execute(composed.as_string(), parameters or None)
            return [] if cursor.description is None else list(cursor.fetchall())


@lru_cache(maxsize=1024)
def _searches(space_id: UUID, dimension: int, limit: int, few: int) -> list[str]:
    """With the numbers written in, PostgreSQL keeps one plan."""
    parts = {"visible": VISIBLE_CHUNKS, "hidden": HIDDEN_CHUNKS, "space": str(space_id)}
    numbers = {
        "dimension": dimension,
        "limit": limit,
        "few": few,
        "breadth": str(max(MIN_EF_SEARCH, 2 * limit)),
    }
    return [sql.SQL(search).format(**parts, **numbers).as_string() for search in (_EXACT, _APPROXIMATE)]
