"""Writes the keyword index and keeps its counts true. Call it inside a transaction."""

from collections import Counter
from collections.abc import Mapping, Sequence

from django.db import connection

from apps.common.database.connections import lock_until_commit
from apps.common.database.prepared import run_prepared
from apps.common.tenancy import tenant_key
from apps.sources.analysis import index_terms, is_variant
from apps.sources.languages import ENGLISH, passage_language
from apps.sources.models import Posting

K1 = 1.2
B = 0.75
ALL_TERMS = ""
"""Every chunk has a posting for this term, so its row in `Term` gives the totals."""
_WRITTEN_IN = "language "
"""With a code after it, the term of every chunk that is not in English. No word has a space in it."""
_TYPICAL_LENGTH = 60
_LANGUAGES = "SELECT term FROM sources_term WHERE term BETWEEN %s AND %s ORDER BY chunks DESC, term"

_COUNT = """
    INSERT INTO sources_term (term, chunks, occurrences)
    SELECT term, %(sign)s * count(*), %(sign)s * sum(frequency) FROM sources_posting
    WHERE chunk_id = ANY(%(chunks)s) GROUP BY term
    ON CONFLICT (term) DO UPDATE SET
        chunks = sources_term.chunks + excluded.chunks,
        occurrences = sources_term.occurrences + excluded.occurrences
    RETURNING term, chunks
"""


def add_postings(texts: Mapping[int, str], language: str = "") -> None:
    """Index each chunk id under the terms of its text. `language` is that of their document."""
    copy_in = "COPY sources_posting (chunk_id, term, frequency, length, weight) FROM STDIN"
    with connection.cursor() as cursor, cursor.copy(copy_in) as copy:
        for chunk_id, text in texts.items():
            frequencies = _frequencies(text, passage_language(text, language))
            length = frequencies[ALL_TERMS]
            for term, frequency in frequencies.items():
                weight = frequency / (frequency + K1 * (1 - B + B * length / _TYPICAL_LENGTH))
                copy.write_row((chunk_id, term, frequency, length, weight))
    _count(list(texts), sign=1)


def remove_postings(chunk_ids: Sequence[int]) -> None:
    _count(list(chunk_ids), sign=-1)
    Posting.objects.filter(chunk_id__in=chunk_ids).delete()


def indexed_languages() -> list[str]:
    """The languages that the tenant has chunks in, the commonest first, and then English in any case."""
    marks = run_prepared(_LANGUAGES, [_WRITTEN_IN, f"{_WRITTEN_IN}~"])
    return [*(mark.removeprefix(_WRITTEN_IN) for (mark,) in marks), ENGLISH]


def _frequencies(text: str, language: str) -> Counter[str]:
    frequencies = Counter(index_terms(text, language))
    frequencies[ALL_TERMS] = sum(count for term, count in frequencies.items() if not is_variant(term))
    if language != ENGLISH:
        frequencies[_WRITTEN_IN + language] = 1
    return frequencies


def _count(chunk_ids: list[int], *, sign: int) -> None:
    # Two writers would otherwise lock the same terms in different orders.
    lock_until_commit(tenant_key("terms"))
    with connection.cursor() as cursor:
        cursor.execute(_COUNT, {"sign": sign, "chunks": chunk_ids})
        if unused := [term for term, chunks in cursor.fetchall() if chunks == 0]:
            cursor.execute("DELETE FROM sources_term WHERE term = ANY(%s)", [unused])
