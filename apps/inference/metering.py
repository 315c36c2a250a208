"""What every request to a model goes through: one reservation, one settlement and one trace."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from uuid import UUID

from django.db import transaction
from opentelemetry import context

from apps.budgets.features import Feature
from apps.budgets.spending import Amount, Hold, OverBudget, reserve, settle
from apps.common.errors import Conflict, TenetError
from apps.common.telemetry.spans import Attributes
from apps.common.tenancy import tenant_or_none
from apps.inference import telemetry
from apps.inference.attempts import Attempt, Chain
from apps.inference.contract import Usage
from apps.inference.models import Route, Trace
from apps.inference.targets import Target, ability_for
from apps.inference.traces import save_trace

MAX_REQUEST_SECONDS = 600


_turn: ContextVar[tuple[UUID, list[Trace]] | None] = ContextVar("turn", default=None)


@contextmanager
def counted_for(turn_id: UUID) -> Iterator[list[Trace]]:
    """Every request inside it is that turn's, a search's hosted embedding and reranking too."""
    traces: list[Trace] = []
    token = _turn.set((turn_id, traces))
    try:
        yield traces
    finally:
        _turn.reset(token)


class NoRoute(Conflict):
    code = "no-route"

    def __init__(self, feature: str) -> None:
        super().__init__(
            f"No model is routed for {feature}. Set one in the console, or PUT /routes/{feature}."
        )


class Meter:
    """One logical request. Inside `tracing`, it is settled and its trace stored however it ends."""

    def __init__(
        self, trace: Trace, route: Route, *, stronger: bool = False, seconds: float | None = None
    ) -> None:
        self.trace, self._route = trace, route
        self._started = time.monotonic()
        self._hold: Hold | None = None
        deadline = self._started + (MAX_REQUEST_SECONDS if seconds is None else seconds)
        targets = self._targets((stronger and route.stronger_chain) or route.chain)
        self.chain = Chain(targets, route.timeout_seconds, route.retries, deadline)
        if turn := _turn.get():
            trace.turn_id, traces = turn
            traces.append(trace)

    def attempts(self, most: Usage) -> Iterator[Attempt]:
        """Reserve the most that one reply can use, then yield attempts until one works."""
        if tenant_or_none():  # The platform's own connection tests have no budget.
            self._hold = self._reserve(most)
        return self.chain.attempts(most.input_tokens)

    @contextmanager
    def tracing(self, asked: Attributes | None = None) -> Iterator[None]:
        parent = context.get_current()
        try:
            yield
        except GeneratorExit:
            self.trace.status = Trace.Status.CANCELLED
            raise
        except Exception as error:
            self._note_failure(error)
            raise
        finally:
            self._close()
            telemetry.report(
                self.trace, self.chain.made, asked=asked or {}, parent=parent, started=self._started
            )

    def _reserve(self, most: Usage) -> Hold:
        try:
            return self._hold_room(most)
        except OverBudget as refusal:
            if refusal.mode != "degrade":
                raise
            self.trace.degraded = True
            if not self._route.degraded_chain:
                raise
        self.chain.targets = self._targets(self._route.degraded_chain)
        return self._hold_room(most)

    def _hold_room(self, most: Usage) -> Hold:
        costs = [target.cost(most) for target in self.chain.targets]
        dearest = None if None in costs else max(cost or Decimal(0) for cost in costs)
        amount = Amount(most.total_tokens, dearest)
        return reserve(
            self.trace.feature, amount, seconds=self.chain.longest_seconds, degraded=self.trace.degraded
        )

    def _targets(self, names: Sequence[str]) -> list[Target]:
        """A provider that the platform has since removed is passed over, if another is left."""
        targets, errors = [], []
        for name in names:
            try:
                targets.append(Target.find(name, ability_for(Feature(self.trace.feature))))
            except TenetError as error:
                errors.append(error)
        if not targets:
            raise errors[0]
        return targets

    def _note_failure(self, error: Exception) -> None:
        if self.trace.status == Trace.Status.OK:
            self.trace.status = (
                Trace.Status.OVER_BUDGET if isinstance(error, OverBudget) else Trace.Status.FAILED
            )
        self.trace.error = str(error) if isinstance(error, TenetError) else type(error).__name__
        if isinstance(error, TenetError):
            error.extra = {"trace_id": str(self.trace.id)}

    @transaction.atomic
    def _close(self) -> None:
        trace, made = self.trace, self.chain.made
        usage = sum((attempt.usage for attempt in made), Usage())
        costs = [attempt.usd for attempt in made]
        trace.usage, trace.attempts = dict(vars(usage)), [attempt.record() for attempt in made]
        trace.usd = None if None in costs else sum(filter(None, costs), Decimal(0))
        trace.model = made[-1].target.name if made else trace.model
        trace.latency_ms = round((time.monotonic() - self._started) * 1000)
        if self._hold:
            settle(
                self._hold,
                Amount(usage.total_tokens, trace.usd),
                trace_id=trace.id,
                estimated=usage.estimated,
            )
        save_trace(trace, made)
