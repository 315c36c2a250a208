"""BM25 over the postings table."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from psycopg import sql

from apps.common.database.prepared import run_prepared
from apps.sources.postings import ALL_TERMS, K1, B
from apps.sources.visibility import HIDDEN_CHUNKS

# A common term adds little to any score, so only its best postings are read. They are counted after
# the filter, so that the cap cannot hide a narrow scope.
POSTINGS_PER_TERM = 2_000

# The array makes the planner hash the hidden chunks once. As a join, it finds them again for each term.
# The casts keep it from working in `numeric`, which took as long as all the rest.
_BY_TERM = sql.SQL("""
    SELECT chunk_id, word,
        weight * frequency / (frequency + %(base)s::float8 + %(per_term)s::float8 * length) AS score
    FROM unnest(%(words)s::int[], %(terms)s::text[], %(weights)s::float8[]) AS asked (word, term, weight)
    CROSS JOIN LATERAL (
        SELECT chunk_id, frequency, length FROM sources_posting AS held
        WHERE term = asked.term COLLATE "C" AND chunk_id NOT IN (SELECT unnest(ARRAY({hidden})))
        ORDER BY held.weight DESC LIMIT %(cap)s
    ) AS posting
""").format(hidden=HIDDEN_CHUNKS)
_BY_WORD = sql.SQL(
    "SELECT chunk_id, max(score) AS score FROM ({}) AS by_term GROUP BY chunk_id, word"
).format(_BY_TERM)
_SEARCH = sql.SQL("""
    SELECT chunk_id, sum(score) AS score FROM ({}) AS scored
    GROUP BY chunk_id ORDER BY score DESC, chunk_id LIMIT %(limit)s
""")
_SEARCH_BY_TERM, _SEARCH_BY_WORD = (_SEARCH.format(rows).as_string() for rows in (_BY_TERM, _BY_WORD))
_COUNTS = "SELECT term, chunks, occurrences FROM sources_term WHERE term IN (SELECT unnest(%s::text[]))"


def search_keywords(
    words: Sequence[Mapping[str, float]], *, scopes: Sequence[str], limit: int
) -> dict[int, float]:
    """Scores by chunk id, best first. Each word is given as weighted terms, of which the best one counts."""
    wanted = [ALL_TERMS, *(term for word in words for term in word)]
    counts = {term: numbers for term, *numbers in run_prepared(_COUNTS, [wanted])}
    chunks, occurrences = counts.pop(ALL_TERMS, (0, 0))
    if not (chunks and counts):
        return {}
    asked = [(at, term) for at, word in enumerate(words) for term in word if term in counts]
    parameters: dict[str, Any] = {
        "words": [at for at, _ in asked],
        "terms": [term for _, term in asked],
        "weights": [(K1 + 1) * words[at][term] * _rarity(counts[term][0], chunks) for at, term in asked],
        "base": K1 * (1 - B),
        "per_term": K1 * B / max(occurrences / chunks, 1.0),
        "scopes": list(scopes),
        "cap": POSTINGS_PER_TERM,
        "limit": limit,
    }
    has_variants = len(set(parameters["words"])) < len(asked)
    return dict(run_prepared(_SEARCH_BY_WORD if has_variants else _SEARCH_BY_TERM, parameters))


def _rarity(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (holding + 0.5))
