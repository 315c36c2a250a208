"""Spend is reserved before it happens, then settled to the real usage.

Processes take turns on the rows of the budgets that apply. Those exist before a period's first request,
and a tenant with no budget waits for nobody.
"""

from dataclasses import dataclass
from datetime import date, timedelta
from uuid import UUID, uuid4

from django.db import transaction

from apps.budgets import alerts, ledger, periods
from apps.budgets.amounts import Amount
from apps.budgets.features import Feature
from apps.budgets.ledger import reconcile
from apps.budgets.models import Budget, Mode, Reservation, Unit
from apps.budgets.standing import Standing, standings_of
from apps.common.database.compiled import Compiled, Given
from apps.common.errors import RateLimited, TenetError
from apps.jobs.outbox import JobKind, Queue

__all__ = ["Amount", "Hold", "OverBudget", "Unpriced", "reconcile", "reserve", "settle"]

_SECONDS_TO_SETTLE = 10
_LOCKED = Compiled(
    lambda: Budget.objects.filter(feature__in=["", Given("feature")]).order_by("id").select_for_update()
)


@dataclass(frozen=True)
class Hold:
    id: UUID
    feature: Feature
    day: date
    estimate: Amount


class OverBudget(RateLimited):
    code = "over-budget"

    def __init__(self, standing: Standing) -> None:
        self.mode = Mode(standing.budget.mode)
        self.budget_id = standing.budget.id
        self.resets_at = standing.resets_at
        super().__init__(
            f"The {standing.budget.title} has no room for this request: "
            f"{standing.budget.in_words(standing.remaining)} left. "
            f"It resets at {self.resets_at:%Y-%m-%d %H:%M} UTC."
        )


class Unpriced(TenetError):
    status = 422
    code = "unpriced-model"

    def __init__(self, budget: Budget) -> None:
        super().__init__(
            f"This model has no price, so it cannot be counted against the {budget.title}. "
            "Set a price for it on its provider."
        )


def reserve(feature: str, estimate: Amount, *, seconds: float, degraded: bool = False) -> Hold:
    """Hold room in every budget that applies, for a call that takes at most `seconds`.

    Call it outside any transaction: one would keep the budgets locked during the call.
    A `degraded` call is counted by budgets that degrade, but they do not stop it.
    """
    with transaction.atomic(durable=True):
        hold = Hold(uuid4(), Feature(feature), periods.today(), estimate.storable())
        budgets = _lock_budgets(hold.feature)
        _require_price(estimate, budgets)
        enforced = [budget for budget in budgets if not (degraded and budget.mode == Mode.DEGRADE)]
        full = [standing for standing in standings_of(enforced, hold.day) if not standing.has_room(estimate)]
        if not full:
            lapses_after = timedelta(seconds=seconds + _SECONDS_TO_SETTLE)
            ledger.hold(hold.id, hold.estimate, hold.day, hold.feature, lapse=LAPSE, after=lapses_after)
            return hold
        for standing in full:
            if not standing.could_have_room(estimate):
                alerts.alert_on_refusal(standing)
    # Raised after the commit, which keeps the alerts.
    raise OverBudget(max(full, key=lambda each: (each.budget.mode == Mode.REJECT, each.resets_at)))


@transaction.atomic(savepoint=False)
def settle(hold: Hold, spent: Amount, *, trace_id: UUID, estimated: bool) -> None:
    """Replace a hold with what was spent, in the hold's own period. Only the first settlement counts."""
    if spent.usd is None and spent.tokens and hold.estimate.usd is not None:
        # It was let in at a price, so it does not leave for free.
        spent, estimated = Amount(spent.tokens, hold.estimate.usd), True
    spent = spent.storable()
    budgets = _lock_budgets(hold.feature)
    entered = ledger.enter(hold.id, spent, trace_id=trace_id, estimated=estimated)
    if entered or ledger.correct(hold.id, spent, trace_id=trace_id, estimated=estimated):
        _alert(budgets, hold.day)


@transaction.atomic
def _settle_at_estimate(hold_id: str) -> None:
    """The holder never reported back, and the provider may well have charged for its call."""
    if lost := Reservation.objects.filter(id=hold_id).first():
        budgets = _lock_budgets(lost.feature)
        if ledger.enter(lost.id, Amount(lost.tokens, lost.usd), trace_id=None, estimated=True):
            _alert(budgets, lost.day)


LAPSE = JobKind("budgets.lapse", Queue.SENDS, _settle_at_estimate)


def _lock_budgets(feature: str) -> list[Budget]:
    # Always first and always in one order, so that no two transactions wait for each other.
    return _LOCKED.all(feature=str(feature))


def _require_price(estimate: Amount, budgets: list[Budget]) -> None:
    for budget in budgets:
        if estimate.usd is None and budget.unit == Unit.USD:
            raise Unpriced(budget)


def _alert(budgets: list[Budget], day: date) -> None:
    for standing in standings_of(budgets, day):
        alerts.alert_on_spending(standing)
