"""Every metric that Tenet emits. A measurement made in a tenant is labelled with it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import starmap
from typing import Literal

from django.db import transaction
from opentelemetry.metrics import Meter, Observation

from apps.common.telemetry import exporting
from apps.common.telemetry.spans import Attributes, labelled

_SECONDS = tuple(0.01 * 2**power for power in range(14))
_TOKENS = tuple(4**power for power in range(14))


@dataclass(frozen=True)
class Metric:
    name: str
    kind: Literal["counter", "gauge", "histogram"]
    unit: str
    buckets: Sequence[float] = _SECONDS

    def record(self, value: float, attributes: Attributes) -> None:
        if exporting.meter:
            _recorder(self, exporting.meter)(value, labelled(attributes))

    def record_on_commit(self, value: float, attributes: Attributes) -> None:
        if exporting.meter:
            transaction.on_commit(partial(self.record, value, labelled(attributes)))

    def observe(self, read: Callable[[], Iterable[tuple[float, Attributes]]]) -> None:
        """Makes it a gauge that is read at each export, on the exporter's thread."""
        if exporting.meter:
            exporting.meter.create_observable_gauge(
                self.name, [lambda _: starmap(Observation, read())], self.unit
            )


@cache
def _recorder(metric: Metric, meter: Meter) -> Callable[[float, Attributes], None]:
    match metric.kind:
        case "counter":
            return meter.create_counter(metric.name, metric.unit).add
        case "gauge":
            return meter.create_gauge(metric.name, metric.unit).set
    buckets = metric.buckets
    return meter.create_histogram(
        metric.name, metric.unit, explicit_bucket_boundaries_advisory=buckets
    ).record


REQUEST_DURATION = Metric("http.server.request.duration", "histogram", "s")
MODEL_DURATION = Metric("gen_ai.client.operation.duration", "histogram", "s")
TOKEN_USAGE = Metric("gen_ai.client.token.usage", "histogram", "{token}", _TOKENS)
COST = Metric("agent.cost", "counter", "{USD}")
CACHE_LOOKUPS = Metric("agent.cache.lookups", "counter", "{lookup}")
TURN_DURATION = Metric("agent.turn.duration", "histogram", "s")
STAGE_DURATION = Metric("agent.stage.duration", "histogram", "s")
OUTCOMES = Metric("agent.conversation.outcomes", "counter", "{change}")
QUEUE_LAG = Metric("agent.queue.lag", "gauge", "s")
QUEUE_WAITING = Metric("agent.queue.waiting", "gauge", "{job}")
DEAD_LETTERS = Metric("agent.queue.dead_letters", "gauge", "{job}")
EVAL_PASSED = Metric("agent.eval.passed", "gauge", "1")
EVAL_RECALL = Metric("agent.eval.recall", "gauge", "1")
