"""Where there is a page for each product or place and the question names none, takes the customer's own.

It only chooses among what the search found. The question stays in the customer's words.
"""

from collections.abc import Sequence
from dataclasses import replace

from apps.common.database.connections import release_connection
from apps.common.words import folded_words
from apps.conversations.answerer.asked import Asked, key_terms, missing
from apps.conversations.questions import Inquiry
from apps.inference.local import reranker
from apps.sources.approved import is_approved
from apps.sources.inquiry import inquire
from apps.sources.passages import with_surroundings
from apps.sources.ranking import searchable_text
from apps.sources.retrieval import Retrieval
from apps.sources.values import Passage

# In the cross-encoder's logits. The customer's own passage must be relevant, or not far behind the best.
_RELEVANT = -2.0
_HEAD_START = 3.0
_ALIKE = 0.5
_EARLIER_MESSAGES = 6


def steered(retrieval: Retrieval, inquiry: Inquiry) -> Retrieval:
    subjects = [named for each in inquiry.memories if (named := key_terms(each.subject))]
    if not subjects or not retrieval.passages:
        return retrieval
    best, asked = retrieval.passages[0], Asked.of(inquire(inquiry.text).question, "")

    def is_rival(other: Passage, own: Passage) -> bool:
        if is_approved(other.external_id) or any(named <= _words(other) for named in subjects):
            return False
        return _are_alike(own, other) or any(_are_parallel(own, other, named) for named in subjects)

    found = [*retrieval.passages, *(retrieval.stages["reranked"] or retrieval.stages["fused"])]
    theirs = (each for each in found if any(named <= _label(each) for named in subjects))
    own = next((each for each in theirs if each is best or is_rival(best, each)), None)
    if own is None:
        return retrieval
    rivals = [each for each in retrieval.passages if is_rival(each, own)]
    if not rivals or _means_another(asked, inquiry, own, rivals):
        return retrieval
    own = _as_one_of_the_best(own, retrieval, inquiry)
    if (own.relevance or 0) < min(_RELEVANT, (best.relevance or 0) - _HEAD_START):
        return retrieval
    rest = [each for each in retrieval.passages if each.chunk_id != own.chunk_id and each not in rivals]
    return replace(retrieval, passages=[own, *rest])


def _are_alike(one: Passage, other: Passage) -> bool:
    """Whether they say much the same thing, figures apart."""
    mine, theirs = ({term for term in _words(each) if term.isalpha()} for each in (one, other))
    return 2 * len(mine & theirs) >= _ALIKE * (len(mine) + len(theirs))


def _are_parallel(own: Passage, other: Passage, subject: frozenset[str]) -> bool:
    """Whether they are named after one pattern, as "Trail 500 guide" and "City 200 guide" are."""
    for mine, theirs in zip(_names(own), _names(other), strict=False):
        pattern = {word for word in folded_words(mine) if key_terms(word).isdisjoint(subject)}
        if subject <= key_terms(mine) and pattern < set(folded_words(theirs)):
            return bool(pattern) or all(any(map(str.isdigit, name)) for name in (mine, theirs))
    return False


def _means_another(asked: Asked, inquiry: Inquiry, own: Passage, rivals: Sequence[Passage]) -> bool:
    """What the customer says now counts for more than what is remembered."""
    earlier = " ".join(said.text for said in inquiry.history[-_EARLIER_MESSAGES:] if said.role == "user")
    mentioned = missing(asked.terms | key_terms(earlier), _words(own))
    return bool(asked.names - _words(own)) or any(mentioned & _label(each) for each in rivals)


def _as_one_of_the_best(own: Passage, retrieval: Retrieval, inquiry: Inquiry) -> Passage:
    """One from far down the ranking lacks its surroundings, and the cross-encoder has not read it."""
    if own not in retrieval.passages:
        own = next(iter(with_surroundings([own])), own)  # If it has just been deleted, the commit finds out.
    if own.relevance is None and retrieval.passages[0].relevance is not None:
        release_connection()
        asked = inquire(inquiry.text, inquiry.history).in_context
        [relevance] = reranker().score(asked, [searchable_text(own.title, own.piece)])
        return replace(own, relevance=relevance)
    return own


def _names(passage: Passage) -> list[str]:
    return [passage.title, *passage.piece.headings]


def _label(passage: Passage) -> frozenset[str]:
    return key_terms(" ".join(_names(passage)))


def _words(passage: Passage) -> frozenset[str]:
    return _label(passage) | key_terms(passage.piece.text)
