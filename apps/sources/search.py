"""Search for callers outside a worker: checked here, run where the models are."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, Literal

from django.conf import settings

from apps.common.validation import check_text
from apps.jobs.calls import WorkerCall
from apps.sources.hosted_reranking import retrieve_as_routed
from apps.sources.spaces.dense import check_vector
from apps.sources.values import Passage, Utterance
from apps.tenants.access import Actor, Permission, authorize

Mode = Literal["hybrid", "keyword", "dense"]

_KEPT_HISTORY = 20


def search(
    query: str,
    *,
    history: Sequence[Utterance] = (),
    scopes: Iterable[str] = (),
    limit: int = 10,
    mode: Mode = "hybrid",
    rerank: bool = True,
    vector: Sequence[float] | None = None,
    explain: bool = False,
    actor: Actor,
) -> dict[str, Any]:
    """The `results` and, with `explain`, the head of the ranking after each of the `stages`."""
    found: dict[str, Any] = _SEARCH(
        explain=explain,
        scopes=authorize(actor, Permission.READ_KNOWLEDGE).narrow_to(scopes),
        query=check_text(query, "query", limit=settings.TENET_MAX_MESSAGE_CHARACTERS),
        history=[asdict(said) for said in check_history(history)],
        limit=limit,
        mode=mode,
        rerank=rerank,
        vector=None if vector is None else check_vector(vector),
    )
    return found


def check_history(history: Sequence[Utterance]) -> Sequence[Utterance]:
    """The latest of a caller's earlier messages."""
    for said in history:
        check_text(said.text, "history's text", limit=settings.TENET_MAX_MESSAGE_CHARACTERS, required=False)
    return history[-_KEPT_HISTORY:]


def _search_in_worker(
    query: str, history: list[dict[str, str]], explain: bool, **options: Any
) -> dict[str, Any]:
    retrieval = retrieve_as_routed(query, history=[Utterance(**said) for said in history], **options)
    stages = {
        name: [*map(_result, ranking[: options["limit"]])] for name, ranking in retrieval.stages.items()
    }
    return {"results": [*map(_result, retrieval.passages)], "stages": stages if explain else None}


def _result(passage: Passage) -> dict[str, Any]:
    return {
        "chunk_id": passage.chunk_id,
        "document_id": passage.document_id,
        "external_id": passage.external_id,
        "title": passage.title,
        "url": passage.url or None,
        "headings": passage.piece.headings,
        "lead_in": passage.piece.lead_in,
        "text": passage.piece.text,
        "start": passage.piece.start,
        "score": float(passage.score),
    }


_SEARCH = WorkerCall("sources.search", _search_in_worker)
