"""BM25 over the postings table."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import connection
from psycopg import sql

from apps.sources.models import Term
from apps.sources.postings import ALL_TERMS, K1, B
from apps.sources.visibility import HIDDEN_CHUNKS

# A common term adds little to any score, so only its best postings are read. They are counted after
# the filter, so that the cap cannot hide a narrow scope.
POSTINGS_PER_TERM = 2_000

# The array makes the planner hash the hidden chunks once. As a join, it finds them again for each term.
_SEARCH = sql.SQL("""
    SELECT posting.chunk_id, sum(
        asked.weight * posting.frequency * (%(k1)s + 1)
        / (posting.frequency + %(k1)s * (1 - %(b)s + %(b)s * posting.length / %(mean_length)s))
    ) AS score
    FROM unnest(%(terms)s::text[], %(weights)s::float8[]) AS asked (term, weight)
    CROSS JOIN LATERAL (
        SELECT chunk_id, frequency, length FROM sources_posting
        WHERE term = asked.term COLLATE "C" AND chunk_id NOT IN (SELECT unnest(ARRAY({hidden})))
        ORDER BY weight DESC LIMIT %(cap)s
    ) AS posting
    GROUP BY posting.chunk_id ORDER BY score DESC, posting.chunk_id LIMIT %(limit)s
""").format(hidden=HIDDEN_CHUNKS)


def search_keywords(weights: Mapping[str, float], *, scopes: Sequence[str], limit: int) -> dict[int, float]:
    """Scores by chunk id, best first. `weights` says how much each term of the query counts."""
    counts = Term.objects.in_bulk([ALL_TERMS, *weights])
    totals = counts.pop(ALL_TERMS, None)
    if totals is None or not counts:
        return {}
    parameters: dict[str, Any] = {
        "terms": list(counts),
        "weights": [weights[term] * _rarity(row.chunks, totals.chunks) for term, row in counts.items()],
        "k1": K1,
        "b": B,
        "mean_length": max(totals.occurrences / totals.chunks, 1.0),
        "scopes": list(scopes),
        "cap": POSTINGS_PER_TERM,
        "limit": limit,
    }
    with connection.cursor() as cursor:
        cursor.execute(_SEARCH.as_string(), parameters)
        return dict(cursor.fetchall())


def _rarity(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))
