"""Retrieval with the tenant's `rerank` route in place of the local cross-encoder."""

import logging
from dataclasses import replace
from typing import Any

from apps.budgets.features import Feature
from apps.common.errors import TenetError
from apps.inference import vectors
from apps.inference.routes import route_for
from apps.sources.inquiry import inquire
from apps.sources.passages import with_surroundings
from apps.sources.ranking import searchable_text
from apps.sources.retrieval import CANDIDATES, SURROUNDED, Retrieval, retrieve

logger = logging.getLogger(__name__)

_SECONDS = 10


def retrieve_as_routed(query: str, *, limit: int = 10, rerank: bool = True, **options: Any) -> Retrieval:
    """If the route fails or has no budget, the local cross-encoder ranks instead."""
    if rerank and (route := route_for(Feature.RERANK)):
        found = retrieve(query, limit=max(limit, CANDIDATES), rerank=False, **options)
        texts = [searchable_text(passage.title, passage.piece) for passage in found.passages]
        asked = inquire(query, options.get("history", ())).in_context
        try:
            scores = vectors.rerank(asked, texts, route, seconds=_SECONDS) if texts else []
        except TenetError as error:
            logger.warning("Reranking locally: %s", error)
        else:
            scored = (
                replace(passage, score=score) for passage, score in zip(found.passages, scores, strict=True)
            )
            ranking = sorted(scored, key=lambda passage: -passage.score)
            best = with_surroundings(ranking[: min(limit, SURROUNDED)]) + ranking[SURROUNDED:limit]
            return Retrieval(best, found.stages | {"reranked": ranking})
    return retrieve(query, limit=limit, rerank=rerank, **options)
