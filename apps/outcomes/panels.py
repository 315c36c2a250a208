"""The figures as the dashboard words and draws them."""

from calendar import monthrange
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from django.utils.formats import date_format, number_format
from django.utils.translation import gettext as _

from apps.budgets.models import Unit
from apps.budgets.periods import Period
from apps.conversations.models import Handoff
from apps.outcomes.figures import Figures
from apps.outcomes.totals import Totals, share

NOTHING = "–"
_MOST_BARS = 92

Measure = Literal["count", "ms", "usd"]


def count(value: int) -> str:
    return number_format(value, force_grouping=True) if value > 999 else str(value)


def percent(part: float | None) -> str:
    if part is None:
        return NOTHING
    places = 1 if 0 < part < 0.1 or 0.99 < part < 1 else 0
    return f"{number_format(round(100 * part, places), places)}%"


def duration(ms: int | None) -> str:
    if ms is None:
        return NOTHING
    return f"{ms} ms" if ms < 1000 else f"{number_format(ms / 1000, 1)} s"


def dollars(usd: Decimal | None) -> str:
    if usd is None:
        return NOTHING
    places = 6 if 0 < usd < Decimal("0.001") else 4 if 0 < usd < Decimal("0.1") else 2
    return f"${number_format(round(usd, places), places, force_grouping=True)}"


_WORDED: dict[Measure, Callable[[Any], str]] = {"count": count, "ms": duration, "usd": dollars}


@dataclass(frozen=True)
class Series:
    label: str
    colour: str
    """One of the stylesheet's `--chart-*` colours."""
    values: Sequence[int | Decimal | None]
    shape: Literal["bar", "line", "limit"] = "bar"


@dataclass(frozen=True)
class Chart:
    """Drawn by dashboard.js, and given as a table too."""

    name: str
    measure: Measure
    labels: list[str]
    series: list[Series]

    @property
    def drawing(self) -> dict[str, Any]:
        series = [
            vars(each) | {"values": [value and float(value) for value in each.values]} for each in self.series
        ]
        return {"measure": self.measure, "labels": self.labels, "series": series}

    @property
    def table(self) -> list[tuple[str, list[str]]]:
        worded = _WORDED[self.measure]
        return [
            (label, [worded(each.values[n]) for each in self.series]) for n, label in enumerate(self.labels)
        ]


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    note: str


@dataclass(frozen=True)
class Bar:
    label: object
    count: str
    percent: str
    width: int


class Panels:
    def __init__(self, figures: Figures) -> None:
        self.figures, self.total = figures, figures.total
        self.by_week = len(figures.days) > _MOST_BARS
        step = 7 if self.by_week else 1
        self._groups = [figures.days[n : n + step] for n in range(0, len(figures.days), step)]
        self._parts = [Totals.of(group) for group in self._groups]
        self._labels = [date_format(part.day, _("M j")) for part in self._parts]

    def tiles(self) -> list[Tile]:
        total, counts = self.total, self.total.counts

        def of_all(name: str) -> str:
            return percent(share(counts[name], counts["conversations"]))

        def conversations(name: str) -> str:
            return _("%(part)s of %(whole)s") % {
                "part": count(counts[name]),
                "whole": count(counts["conversations"]),
            }

        stopped = {"part": count(counts["drafts_stopped"]), "whole": count(counts["drafts"])}
        tiles = [
            Tile(
                _("Conversations"), count(counts["conversations"]), _("%s still open") % count(counts["open"])
            ),
            Tile(_("Resolved, confirmed"), of_all("resolved_confirmed"), conversations("resolved_confirmed")),
            Tile(_("Resolved, assumed"), of_all("resolved_assumed"), conversations("resolved_assumed")),
            Tile(_("Handed off"), of_all("handed_off"), conversations("handed_off")),
            Tile(
                _("Satisfaction"),
                percent(total.satisfaction),
                _("Ratings: %s") % count(sum(total.ratings.values())),
            ),
            Tile(
                _("Drafts stopped"),
                percent(share(counts["drafts_stopped"], counts["drafts"])),
                _("%(part)s of %(whole)s") % stopped,
            ),
            Tile(
                _("Median reply time"),
                duration(total.latency_ms(50)),
                _("95th percentile: %s") % duration(total.latency_ms(95)),
            ),
        ]
        if self.figures.budgets is None:
            return [*tiles, Tile(_("Abandoned"), of_all("abandoned"), conversations("abandoned"))]
        spent = _("%s spent on answering") % dollars(total.answering_usd)
        return [*tiles, Tile(_("Cost per resolution"), dollars(total.usd_per_resolution), spent)]

    def outcomes(self) -> Chart:
        named = {
            "resolved_confirmed": _("Resolved, confirmed"),
            "resolved_assumed": _("Resolved, assumed"),
            "handed_off": _("Handed off"),
            "abandoned": _("Abandoned"),
            "open": _("Open"),
        }
        series = [Series(label, name, self._counts(name)) for name, label in named.items()]
        return Chart("outcomes", "count", self._labels, series)

    def drafts(self) -> Chart:
        passed = [part.counts["drafts"] - part.counts["drafts_stopped"] for part in self._parts]
        series = [
            Series(_("Stopped"), "stopped", self._counts("drafts_stopped")),
            Series(_("Passed"), "open", passed),
        ]
        return Chart("drafts", "count", self._labels, series)

    def latency(self) -> Chart:
        lines = {50: (_("Median"), "resolved_confirmed"), 95: (_("95th percentile"), "handed_off")}
        series = [
            Series(label, colour, [part.latency_ms(percentile) for part in self._parts], "line")
            for percentile, (label, colour) in lines.items()
        ]
        return Chart("latency", "ms", self._labels, series)

    def spend(self) -> Chart:
        series = [
            Series(_("Answering"), "resolved_confirmed", [part.answering_usd for part in self._parts]),
            Series(_("Other"), "open", [part.usd - part.answering_usd for part in self._parts]),
        ]
        if self._allowance(self.total) is not None:
            allowed = [
                sum((self._allowance(day) or 0 for day in group), Decimal(0)) for group in self._groups
            ]
            series.append(Series(_("Budget, spread evenly"), "stopped", allowed, "limit"))
        return Chart("spend", "usd", self._labels, series)

    def handoff_reasons(self) -> list[Bar]:
        labels = dict(Handoff.Reason.choices)
        return _bars({labels.get(reason, reason): n for reason, n in self.total.handoffs.most_common()})

    def ratings(self) -> list[Bar]:
        ratings = reversed(self.total.ratings.items())
        return _bars({_("%(rating)s of 5") % {"rating": stars}: n for stars, n in ratings})

    def counts(self) -> dict[str, str]:
        names = ("thumbs_up", "thumbs_down", "qualified", "disqualified", "tokens", "unpriced_calls")
        return {name: count(self.total.counts[name]) for name in names}

    def spent(self) -> str:
        return dollars(self.total.usd)

    def _counts(self, name: str) -> list[int]:
        return [part.counts[name] for part in self._parts]

    def _allowance(self, totals: Totals) -> Decimal | None:
        """That day's share of the tightest budget in dollars that covers every feature."""
        days_in_month = monthrange(totals.day.year, totals.day.month)[1]
        budgets = [standing.budget for standing in self.figures.budgets or ()]
        shares = [
            budget.limit / (1 if budget.period == Period.DAY else days_in_month)
            for budget in budgets
            if budget.unit == Unit.USD and not budget.feature
        ]
        return min(shares, default=None)


def _bars(counts: dict[Any, int]) -> list[Bar]:
    whole, most = sum(counts.values()), max(counts.values(), default=0)
    shown = counts.items() if whole else ()
    return [Bar(label, count(n), percent(share(n, whole)), round(100 * n / most)) for label, n in shown]
