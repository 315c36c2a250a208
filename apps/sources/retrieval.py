"""Finds the passages for a query: BM25 and vectors, fused, then read by a cross-encoder.

The cross-encoder and the spelling repair know only English, and are kept away from other languages.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from apps.common.database.connections import release_connection
from apps.common.errors import InvalidInput, Unavailable
from apps.common.telemetry import names
from apps.common.telemetry.spans import content, note, span
from apps.inference.local import reranker
from apps.policies.redaction import Redactor
from apps.sources.analysis import index_terms, sole_name
from apps.sources.fusion import weigh
from apps.sources.inquiry import Inquiry, inquire
from apps.sources.keyword import search_keywords
from apps.sources.languages import ENGLISH, language_asked_in
from apps.sources.passages import read_passages, with_surroundings
from apps.sources.postings import indexed_languages
from apps.sources.ranking import blend, fuse, searchable_text
from apps.sources.spaces.dense import search_meaning
from apps.sources.spaces.registry import active_space
from apps.sources.synonyms import in_their_words
from apps.sources.values import Passage, Utterance

logger = logging.getLogger(__name__)

MODES = ("hybrid", "keyword", "dense")
CANDIDATES = 50
# On doc2dial, reading 30 finds no more than reading 15.
RERANK_DEPTH = 16
SURROUNDED = 10

Stages = dict[str, list[Passage]]


@dataclass(frozen=True)
class Retrieval:
    passages: list[Passage]
    stages: Stages
    """The whole ranking after `keyword`, `dense`, `fused` and `reranked`. One that did not run is empty."""


def retrieve(
    query: str,
    *,
    history: Sequence[Utterance] = (),
    scopes: Iterable[str] = (),
    limit: int = 10,
    mode: str = "hybrid",
    rerank: bool = True,
    vector: Sequence[float] | None = None,
) -> Retrieval:
    """Searches the ready documents that are public or share one of `scopes`."""
    if mode not in MODES:
        raise InvalidInput(f"The search mode must be one of: {', '.join(MODES)}.")
    search = _Search(mode, list(scopes), max(CANDIDATES, limit), vector, indexed_languages())
    about = {
        names.OPERATION: "retrieval",
        names.DATA_SOURCE_ID: "documents",
        names.QUERY_TEXT: content(lambda: Redactor().redact(query)),
    }
    with span("retrieval documents", about):
        found = _retrieve(search, inquire(query, history), limit, rerank)
        note({names.FOUND: len(found.passages)})
        return found


def _retrieve(search: "_Search", inquiry: Inquiry, limit: int, rerank: bool) -> Retrieval:
    mode, stages = search.mode, search.run(inquiry)
    last_stage = "fused" if mode == "hybrid" else mode
    in_english = language_asked_in(inquiry.question, stages[last_stage]) == ENGLISH
    if in_english and mode != "keyword" and (mended := _respelled(inquiry, stages)) != inquiry:
        inquiry, stages = mended, search.run(mended)
    ranking = stages[last_stage]
    stages["reranked"] = _reranked(inquiry, ranking) if rerank and in_english else []
    ranking = stages["reranked"] or ranking
    best = (ranking if mode == "dense" else _whole_name_first(inquiry.question, ranking))[:limit]
    return Retrieval(with_surroundings(best[:SURROUNDED]) + best[SURROUNDED:], stages)


@dataclass
class _Search:
    mode: str
    scopes: list[str]
    limit: int
    vector: Sequence[float] | None
    languages: list[str]
    has_lost_meaning: bool = False

    def run(self, inquiry: Inquiry) -> Stages:
        by_meaning = self._dense(inquiry) if self.mode != "keyword" else {}
        by_words = self._keyword(inquiry) if self.mode != "dense" else {}
        found = read_passages({*by_meaning, *by_words}, all_english=self.languages == [ENGLISH])
        dense, keyword = _ranked(found, by_meaning), _ranked(found, by_words)
        fused = _fused(inquiry, dense, keyword) if self.mode == "hybrid" else []
        return {"keyword": keyword, "dense": dense, "fused": fused}

    @span("search keyword")
    def _keyword(self, inquiry: Inquiry) -> dict[int, float]:
        return search_keywords(inquiry.weighted_words(self.languages), scopes=self.scopes, limit=self.limit)

    @span("search dense")
    def _dense(self, inquiry: Inquiry) -> dict[int, float]:
        if self.has_lost_meaning:
            return {}
        texts = [(inquiry.bare_question, 1.0), *inquiry.context]
        try:
            return search_meaning(texts, scopes=self.scopes, limit=self.limit, vector=self.vector)
        except Unavailable as error:
            if self.mode == "dense":
                raise
            logger.warning("Searching by keywords alone: %s", error)
            self.has_lost_meaning = True
            return {}


@span("search fuse")
def _fused(inquiry: Inquiry, dense: list[Passage], keyword: list[Passage]) -> list[Passage]:
    if language_asked_in(inquiry.question, [*keyword, *dense]) == ENGLISH:
        return weigh(dense, keyword)
    if active_space().multilingual:
        return fuse(dense, keyword)
    # An English embedder only guesses at other languages, so what it alone found comes last.
    matched = {passage.chunk_id for passage in keyword}
    return fuse([*keyword, *(passage for passage in dense if passage.chunk_id not in matched)])


def _respelled(inquiry: Inquiry, stages: Stages) -> Inquiry:
    english = (found for found in stages["fused"] or stages["dense"] if found.language == ENGLISH)
    texts = [searchable_text(found.title, found.piece) for found in english]
    return replace(inquiry, question=in_their_words(inquiry.question, texts))


@span("search rerank")
def _reranked(inquiry: Inquiry, ranking: Sequence[Passage]) -> list[Passage]:
    """Reorders the English passages among themselves. Any others keep their places."""
    release_connection()
    english = [passage for passage in ranking if passage.language == ENGLISH]
    if not english:
        return []
    texts = [searchable_text(passage.title, passage.piece) for passage in english[:RERANK_DEPTH]]
    reranked = blend(english, reranker().score(inquiry.in_context, texts))
    for place, passage in enumerate(ranking):
        if passage.language != ENGLISH:
            reranked.insert(place, passage.scored(reranked[max(0, place - 1)].score))
    return reranked


def _whole_name_first(question: str, ranking: list[Passage]) -> list[Passage]:
    """The models read `getUserName` as three words. Scores stay with their places, so they still fall."""
    if not (name := sole_name(question)):
        return ranking

    def lacks_it(found: Passage) -> bool:
        said = index_terms(searchable_text(found.title, found.piece), found.language)
        return not set(said).issuperset(index_terms(name, found.language)[:1])

    moved = zip(sorted(ranking, key=lacks_it), ranking, strict=True)
    return [found.scored(place.score) for found, place in moved]


def _ranked(found: Mapping[int, Passage], scores: Mapping[int, float]) -> list[Passage]:
    # A document can be deleted between the search and the reading of its chunks.
    return [found[chunk].scored(score) for chunk, score in scores.items() if chunk in found]
