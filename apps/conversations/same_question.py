"""Whether a customer is asking a question that staff have answered. `python -m eval approved` measures it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from apps.common.words import folded_words
from apps.conversations.answerer.asked import key_terms, missing
from apps.inference.local import embedder, entailer, reranker
from apps.verification.doubts import is_english

_SIMILAR = 0.9
_VERY_SIMILAR = 0.94
_RELEVANT = 3.5
_VERY_RELEVANT = 6.0


@dataclass(frozen=True)
class Known:
    question: str
    answer: str


def find_same_question(asked: str, candidates: Sequence[Known], *, in_context: str = "") -> Known | None:
    """`in_context` is the question with what its "it" refers to. The first candidate that fits wins."""
    if exact := next(
        (known for known in candidates if folded_words(known.question) == folded_words(asked)), None
    ):
        return exact
    asked = in_context or asked
    english = [known for known in candidates if is_english(f"{asked} {known.question}")]
    if not english:
        return None
    wanted, *vectors = embedder().embed_queries([asked, *(known.question for known in english)])
    similarities = {known: float(wanted @ vector) for known, vector in zip(english, vectors, strict=True)}
    nearest = sorted(english, key=similarities.__getitem__, reverse=True)
    return next((known for known in nearest if _means_the_same(asked, known, similarities[known])), None)


def _means_the_same(asked: str, known: Known, similarity: float) -> bool:
    """Similarity alone cannot tell "enable" from "disable", or Norway from Sweden. Entailment can."""
    if similarity < _SIMILAR:
        return False
    forward, back = entailer().judge([(asked, known.question), (known.question, asked)])
    if math.exp(forward.contradicted) > 0.5:
        return False
    weaker, stronger = sorted(math.exp(each.entailed) for each in (forward, back))
    [relevance] = reranker().score(asked, [f"{known.question} {known.answer}"])
    if weaker > 0.5:
        mine, theirs = key_terms(asked), key_terms(known.question)
        swaps_a_word = missing(mine, theirs) and missing(theirs, mine)
        return not swaps_a_word or weaker > 0.95 or relevance > _RELEVANT
    return stronger > 0.85 and similarity > _VERY_SIMILAR and relevance > _VERY_RELEVANT
