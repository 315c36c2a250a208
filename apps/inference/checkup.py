"""The "test connection" button: one tiny real call, and what came of it."""

from dataclasses import dataclass

from apps.budgets.features import Feature
from apps.common.errors import TenetError
from apps.inference.adapters import KINDS
from apps.inference.attempts import Attempt
from apps.inference.contract import Message, Request, Usage
from apps.inference.metering import Meter
from apps.inference.models import Provider, Route, Trace
from apps.inference.targets import ability_for
from apps.tenants.access import Actor, authorize, managing_permission

_FEATURES = (Feature.CHAT, Feature.EMBEDDINGS, Feature.RERANK)
_GREETING = "Reply with OK."
_MOST = Usage(16, 16)


@dataclass(frozen=True)
class Checkup:
    ok: bool
    detail: str


def check_connection(provider: Provider, model: str, *, ability: str = "", actor: Actor) -> Checkup:
    """`ability` is `chat`, `embed` or `rerank`; by default the first that the provider has."""
    authorize(actor, managing_permission())
    wanted = {ability} if ability else KINDS[provider.kind].abilities
    feature = next(feature for feature in _FEATURES if ability_for(feature) in wanted)
    route = Route(chain=[f"{provider.name}/{model.strip()}"], timeout_seconds=20, retries=0)
    meter = Meter(Trace(feature=feature, metadata={"connection_test": True}), route)
    try:
        with meter.tracing():
            for attempt in meter.attempts(_MOST):
                with attempt:
                    attempt.count(_probe(attempt, feature))
    except TenetError as error:
        return Checkup(False, str(error))
    price = "" if meter.trace.usd is not None else " It has no known price, which a money budget needs."
    return Checkup(True, f"{meter.trace.model} answered in {meter.trace.latency_ms} ms.{price}")


def _probe(attempt: Attempt, feature: Feature) -> Usage | None:
    adapter, model, seconds = attempt.adapter(), attempt.target.model, attempt.seconds
    usage: Usage | None = None
    with attempt.target.guard():
        if feature == Feature.CHAT:
            request = Request(model, (Message("user", _GREETING),), _MOST.output_tokens, seconds)
            usage = adapter.complete(request).usage
        elif feature == Feature.EMBEDDINGS:
            usage = adapter.embed(model, [_GREETING], purpose="query", seconds=seconds).usage
        else:
            adapter.rerank(model, _GREETING, [_GREETING], seconds=seconds)
    return usage
