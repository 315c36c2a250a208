"""The dashboard's figures. The console, REST and the CSV export all read them from here."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import Count, DateField, Q, QuerySet, Sum
from django.db.models.functions import Cast

from apps.budgets.configuration import visible_budgets
from apps.budgets.features import Feature
from apps.budgets.models import Counter
from apps.budgets.standing import Standing, standings_of
from apps.conversations.models import Handoff
from apps.inference.models import DailyUsage
from apps.outcomes.models import DeletedTally, Lead, Outcome, Resolution, Status, TurnTally
from apps.outcomes.periods import Period
from apps.outcomes.totals import STARS, Totals, share
from apps.tenants.access import Actor, Grant, Permission, authorize

ANSWERING = (Feature.ANSWER, Feature.JUDGE, Feature.REWRITE, Feature.RERANK)

_COUNTED = {
    "open": Q(status=Status.OPEN),
    "resolved_confirmed": Q(resolution=Resolution.CONFIRMED),
    "resolved_assumed": Q(resolution=Resolution.ASSUMED),
    "handed_off": Q(status=Status.HANDED_OFF),
    "abandoned": Q(status=Status.ABANDONED),
    "qualified": Q(lead=Lead.QUALIFIED),
    "disqualified": Q(lead=Lead.DISQUALIFIED),
}


@dataclass(frozen=True)
class Figures:
    period: Period
    days: list[Totals]
    total: Totals
    budgets: list[Standing] | None
    """`None` for whoever may not see spend."""

    def named(self, totals: Totals) -> dict[str, Any]:
        """Under the names that REST and the CSV export give them."""
        counts = totals.counts
        spend = {
            "tokens": counts["tokens"],
            "usd": float(totals.usd),
            "answering_usd": float(totals.answering_usd),
            "usd_per_resolution": None if (cost := totals.usd_per_resolution) is None else float(cost),
            "unpriced_calls": counts["unpriced_calls"],
        }
        return {
            **{name: counts[name] for name in ("conversations", *_COUNTED)},
            "resolution_rate": share(totals.resolved, counts["conversations"]),
            "turns": totals.turns_by_ms.total(),
            "latency_median_ms": totals.latency_ms(50),
            "latency_p95_ms": totals.latency_ms(95),
            **{name: counts[name] for name in ("drafts", "drafts_stopped", "thumbs_up", "thumbs_down")},
            "ratings": sum(totals.ratings.values()),
            "average_rating": totals.average_rating,
            "satisfaction": totals.satisfaction,
            **({} if self.budgets is None else spend),
        }


def figures_for(period: Period, *, actor: Actor) -> Figures:
    grant = authorize(actor, Permission.READ_CONVERSATIONS)
    days = {day: Totals(day) for day in period.days}
    in_period = Q(day__range=(period.since, period.until))
    _add_outcomes(days, in_period & grant.covering())
    _add_turns(days, in_period & grant.covering())
    _add_handoffs(days, period, grant)
    budgets = None
    if Permission.MANAGE_TENANT in grant.permissions:  # Spend has no scopes, and admins hold them all.
        _add_spend(days, in_period)
        budgets = standings_of(visible_budgets(actor))
    daily = list(days.values())
    return Figures(period, daily, Totals.of(daily), budgets)


def counts_by(outcomes: QuerySet[Outcome], *fields: str) -> Iterator[tuple[list[Any], dict[str, int]]]:
    """Each combination of the fields' values, with the counts of its outcomes."""
    counted = _COUNTED | {f"rated_{stars}": Q(rating=stars) for stars in STARS}
    rows: Any = outcomes.values(*fields).annotate(
        **{name: Count("day", filter=test) for name, test in counted.items()},
        conversations=Count("*"),
        up=Sum("thumbs_up"),
        down=Sum("thumbs_down"),
    )
    for row in rows:
        counts = {name: row[name] for name in ("conversations", *counted)}
        yield [row[field] for field in fields], counts | {"thumbs_up": row["up"], "thumbs_down": row["down"]}


def _add_outcomes(days: dict[date, Totals], chosen: Q) -> None:
    for [day], counts in counts_by(Outcome.objects.filter(chosen), "day"):
        days[day].counts.update(counts)
    for deleted in DeletedTally.objects.filter(chosen):
        days[deleted.day].counts.update(deleted.counts)
        days[deleted.day].handoffs.update(deleted.handoffs)


def _add_turns(days: dict[date, Totals], chosen: Q) -> None:
    rows = TurnTally.objects.filter(chosen).values_list(
        "day", "milliseconds", "turns", "drafts", "drafts_stopped"
    )
    for day, milliseconds, turns, drafts, stopped in rows:
        totals = days[day]
        totals.turns_by_ms[milliseconds] += turns
        totals.counts["drafts"] += drafts
        totals.counts["drafts_stopped"] += stopped


def _add_spend(days: dict[date, Totals], chosen: Q) -> None:
    for counter in Counter.objects.filter(chosen):
        totals = days[counter.day]
        totals.counts["tokens"] += counter.tokens
        totals.usd += counter.usd
        totals.answering_usd += counter.usd if counter.feature in ANSWERING else 0
    for day, calls in DailyUsage.objects.filter(chosen, unpriced__gt=0).values_list("day", "unpriced"):
        days[day].counts["unpriced_calls"] += calls


def _add_handoffs(days: dict[date, Totals], period: Period, grant: Grant) -> None:
    in_scope = grant.covering("conversation__outcome__scopes")
    handoffs = Handoff.objects.filter(in_scope, created_at__range=period.moments)
    # Django keeps the connection in UTC, and a cast is several times quicker than naming the zone.
    by_day = handoffs.annotate(day=Cast("created_at", DateField())).values_list("day", "reason")
    for day, reason, count in by_day.annotate(count=Count("*")):
        days[day].handoffs[reason] += count
