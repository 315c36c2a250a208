"""Alerts at 80% and 100%. Raise them while holding the budget's row lock."""

from typing import Any

from apps.budgets.models import Alert, Budget
from apps.budgets.standing import Standing, standings_of
from apps.tenants.events import raise_event

WARNING, EXHAUSTED = 80, 100

_EVENTS = {WARNING: "budget.warning", EXHAUSTED: "budget.exhausted"}


def alert_on_spending(standing: Standing) -> None:
    for percent in _EVENTS:
        if standing.spent and standing.percent >= percent:
            _raise_once(standing, percent, f"has reached {percent}%")


def alert_on_refusal(standing: Standing) -> None:
    _raise_once(standing, EXHAUSTED, "had no room for a request")


def budgets_needing_attention() -> list[Standing]:
    """Those that are 80% spent, or that have run out of room at their present limit in this period."""
    return [
        standing
        for standing in standings_of(Budget.objects.all())
        if (standing.spent and standing.percent >= WARNING)
        or Alert.objects.filter(**_identity(standing, EXHAUSTED)).exists()
    ]


def _raise_once(standing: Standing, percent: int, happened: str) -> None:
    budget = standing.budget
    _, new = Alert.objects.get_or_create(**_identity(standing, percent))
    if new:
        raise_event(
            _EVENTS[percent],
            f"The {budget.title} {happened}, with {budget.in_words(standing.spent)} spent.",
            budget_id=str(budget.id),
            percent=percent,
            unit=budget.unit,
            limit=float(budget.limit),
            spent=float(standing.spent),
            resets_at=standing.resets_at.isoformat(),
        )


def _identity(standing: Standing, percent: int) -> dict[str, Any]:
    budget = standing.budget
    return {"budget": budget, "limit": budget.limit, "first_day": standing.first_day, "percent": percent}
