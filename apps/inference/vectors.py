"""Embeddings and reranking, under the same budgets and traces as chat."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from apps.budgets.features import Feature
from apps.common.errors import InvalidInput
from apps.common.validation import check_text
from apps.inference.attempts import estimate_tokens
from apps.inference.contract import Purpose, Usage
from apps.inference.metering import Meter
from apps.inference.models import Route, Trace
from apps.inference.routes import route_for
from apps.inference.targets import LOCAL_EMBEDDER
from apps.policies.policy import current_policy
from apps.policies.redaction import Redactor

MAX_TEXTS = 256
MAX_TEXT_CHARACTERS = 32_000


@dataclass(frozen=True)
class Embedded:
    vectors: Sequence[Sequence[float]]
    model: str
    usage: Usage
    trace_id: UUID


def embedding_route() -> Route:
    return route_for(Feature.EMBEDDINGS) or Route(chain=[LOCAL_EMBEDDER])


def embed(
    texts: Sequence[str], *, purpose: Purpose, route: Route | None = None, seconds: float | None = None
) -> Embedded:
    """Queries are a customer's words, and are redacted for a provider. Documents are the tenant's own."""
    if not 0 < len(texts) <= MAX_TEXTS:
        raise InvalidInput(f"Send from 1 to {MAX_TEXTS} texts.")
    for text in texts:
        check_text(text, "input", limit=MAX_TEXT_CHARACTERS)
    trace = Trace(feature=Feature.EMBEDDINGS, metadata={"texts": len(texts)})
    meter = Meter(trace, route or embedding_route(), seconds=seconds)
    with meter.tracing():
        if purpose == "query" and any(target.provider for target in meter.chain.targets):
            texts = _for_provider(texts, meter.trace)
        for attempt in meter.attempts(Usage(estimate_tokens(*texts))):
            with attempt:
                adapter, target = attempt.adapter(), attempt.target
                with target.guard():
                    found = adapter.embed(target.model, texts, purpose=purpose, seconds=attempt.seconds)
                attempt.count(found.usage)
    return Embedded(found.vectors, meter.trace.model, Usage(**meter.trace.usage), meter.trace.id)


def rerank(query: str, texts: Sequence[str], route: Route, *, seconds: float | None = None) -> list[float]:
    messages = [{"role": "user", "content": Redactor().redact(query)}]
    trace = Trace(feature=Feature.RERANK, messages=messages, metadata={"texts": len(texts)})
    meter = Meter(trace, route, seconds=seconds)
    with meter.tracing():
        [query] = _for_provider([query], trace)
        for attempt in meter.attempts(Usage(estimate_tokens(query, *texts))):
            with attempt:
                adapter, target = attempt.adapter(), attempt.target
                with target.guard():
                    scores: list[float] = adapter.rerank(target.model, query, texts, seconds=attempt.seconds)
                attempt.count(None)
    return scores


def _for_provider(texts: Sequence[str], trace: Trace) -> list[str]:
    redactor = current_policy().redactor()
    texts = [redactor.redact(text) for text in texts]
    trace.redactions = {"provider": dict(redactor.counts)} if redactor.counts else {}
    return texts
