"""Finds the passages for a query: BM25 and vectors, fused, then read by a cross-encoder."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from apps.common.database.connections import release_connection
from apps.common.errors import InvalidInput
from apps.inference.local import reranker
from apps.sources.inquiry import Inquiry, inquire
from apps.sources.keyword import search_keywords
from apps.sources.models import Chunk, Document
from apps.sources.ranking import blend, fuse, searchable_text
from apps.sources.spaces.dense import search_meaning
from apps.sources.spelling import respell
from apps.sources.surroundings import with_surroundings
from apps.sources.values import Passage, Piece, Utterance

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
    search = _Search(mode, list(scopes), max(CANDIDATES, limit), vector)
    inquiry = inquire(query, history)
    stages = search.run(inquiry)
    if mode != "keyword" and (mended := _respelled(inquiry, stages)) != inquiry:
        inquiry, stages = mended, search.run(mended)
    ranking = stages["fused" if mode == "hybrid" else mode]
    stages["reranked"] = _reranked(inquiry, ranking) if rerank and ranking else []
    best = (stages["reranked"] or ranking)[:limit]
    return Retrieval(with_surroundings(best[:SURROUNDED]) + best[SURROUNDED:], stages)


@dataclass(frozen=True)
class _Search:
    mode: str
    scopes: list[str]
    limit: int
    vector: Sequence[float] | None

    def run(self, inquiry: Inquiry) -> Stages:
        by_meaning = self._dense(inquiry) if self.mode != "keyword" else {}
        by_words = self._keyword(inquiry) if self.mode != "dense" else {}
        found = _passages({*by_meaning, *by_words})
        dense, keyword = _ranked(found, by_meaning), _ranked(found, by_words)
        fused = fuse(dense, keyword) if self.mode == "hybrid" else []
        return {"keyword": keyword, "dense": dense, "fused": fused}

    def _keyword(self, inquiry: Inquiry) -> dict[int, float]:
        return search_keywords(inquiry.term_weights(), scopes=self.scopes, limit=self.limit)

    def _dense(self, inquiry: Inquiry) -> dict[int, float]:
        texts = [(inquiry.question, 1.0), *inquiry.context]
        return search_meaning(texts, scopes=self.scopes, limit=self.limit, vector=self.vector)


def _respelled(inquiry: Inquiry, stages: Stages) -> Inquiry:
    texts = (searchable_text(found.title, found.piece) for found in stages["fused"] or stages["dense"])
    return replace(inquiry, question=respell(inquiry.question, texts))


def _reranked(inquiry: Inquiry, ranking: Sequence[Passage]) -> list[Passage]:
    release_connection()
    texts = [searchable_text(passage.title, passage.piece) for passage in ranking[:RERANK_DEPTH]]
    return blend(ranking, reranker().score(inquiry.in_context, texts))


def _ranked(found: Mapping[int, Passage], scores: Mapping[int, float]) -> list[Passage]:
    # A document can be deleted between the search and the reading of its chunks.
    return [replace(found[chunk], score=score) for chunk, score in scores.items() if chunk in found]


def _passages(chunk_ids: Iterable[int]) -> dict[int, Passage]:
    usable = Chunk.objects.filter(document__status=Document.Status.READY, document__enabled=True)
    rows = usable.filter(id__in=chunk_ids).values_list(
        *("id", "document_id", "document__external_id", "document__title", "document__url"),
        *("start", "end", "text", "headings", "lead_in", "lead_in_start"),
    )
    return {
        chunk: Passage(
            chunk, str(document), name, title, url, Piece(start, end, text, tuple(above), *lead_in)
        )
        for chunk, document, name, title, url, start, end, text, above, *lead_in in rows
    }
