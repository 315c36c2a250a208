"""How much of each budget is used."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from apps.budgets import periods
from apps.budgets.amounts import Amount
from apps.budgets.models import Budget, Unit
from apps.budgets.periods import Period
from apps.common.database.prepared import run_prepared

# One statement sees one moment, so a call that is being settled counts as held or as spent, never as neither.
_TOTALS = """
    SELECT held, feature, day = %(day)s, sum(tokens), coalesce(sum(usd), 0)
    FROM (
        SELECT false AS held, day, feature, tokens, usd FROM budgets_counter
        UNION ALL
        SELECT true, day, feature, tokens, usd FROM budgets_reservation
    ) AS used
    WHERE day >= %(first)s AND day < %(end)s
    GROUP BY 1, 2, 3
"""


@dataclass(frozen=True)
class Standing:
    """A budget in the period that contains `day`. Quantities are in the budget's unit."""

    budget: Budget
    day: date
    spent: Decimal
    held: Decimal

    @property
    def remaining(self) -> Decimal:
        return max(self.budget.limit - self.spent - self.held, Decimal(0))

    @property
    def percent(self) -> int:
        return int(100 * self.spent / self.budget.limit) if self.budget.limit else 100

    @property
    def percent_shown(self) -> int:
        return min(self.percent, 100)

    @property
    def spent_in_words(self) -> str:
        return self.budget.in_words(self.spent)

    @property
    def held_in_words(self) -> str:
        return self.budget.in_words(self.held)

    @property
    def first_day(self) -> date:
        return periods.first_day(self.budget.period, self.day)

    @property
    def resets_at(self) -> datetime:
        return periods.end_of(self.budget.period, self.day)

    def has_room(self, estimate: Amount) -> bool:
        return self._needed(estimate) <= self.remaining

    def could_have_room(self, estimate: Amount) -> bool:
        """Whether it would fit if the calls under way turned out to cost nothing."""
        return self._needed(estimate) <= max(self.budget.limit - self.spent, Decimal(0))

    def _needed(self, estimate: Amount) -> Decimal:
        # A model can be free of charge, but no call is free of tokens.
        return Decimal(max(estimate.tokens, 1) if self.budget.unit == Unit.TOKENS else estimate.usd or 0)


class _Total(NamedTuple):
    held: bool
    feature: str
    on_the_day: bool
    tokens: Decimal
    usd: Decimal


def standings_of(budgets: Iterable[Budget], day: date | None = None) -> list[Standing]:
    budgets, day = list(budgets), day or periods.today()
    totals = _totals_in_month(day) if budgets else []
    return [
        Standing(budget, day, spent=_sum(totals, budget, held=False), held=_sum(totals, budget, held=True))
        for budget in budgets
    ]


def standing_of(budget: Budget) -> Standing:
    return standings_of([budget])[0]


def _totals_in_month(day: date) -> list[_Total]:
    first, end = periods.first_day(Period.MONTH, day), periods.end_of(Period.MONTH, day).date()
    return [_Total(*row) for row in run_prepared(_TOTALS, {"day": day, "first": first, "end": end})]


def _sum(totals: list[_Total], budget: Budget, *, held: bool) -> Decimal:
    counted = (
        total.tokens if budget.unit == Unit.TOKENS else total.usd
        for total in totals
        if total.held == held
        and budget.feature in ("", total.feature)
        and (total.on_the_day or budget.period == Period.MONTH)
    )
    return sum(counted, Decimal(0))
