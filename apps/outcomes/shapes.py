from datetime import date, datetime
from uuid import UUID

from ninja import Field, Schema
from pydantic import StrictBool, StrictInt

from apps.budgets.shapes import BudgetOut
from apps.common.rest.shapes import Body
from apps.outcomes.figures import Figures
from apps.outcomes.models import Lead, LeadRule, Outcome, Resolution, Status


class OutcomeOut(Schema):
    conversation_id: UUID
    outcome: Status = Field(alias="status")
    resolution: Resolution | None
    lead: Lead | None
    lead_rule: str | None
    thumbs_up: int
    thumbs_down: int
    rating: int | None
    comment: str
    changed_at: datetime | None

    @staticmethod
    def resolve_resolution(outcome: Outcome) -> str | None:
        return outcome.resolution or None

    @staticmethod
    def resolve_lead(outcome: Outcome) -> str | None:
        return outcome.lead or None

    @staticmethod
    def resolve_lead_rule(outcome: Outcome) -> str | None:
        return outcome.lead_rule or None


class ThumbIn(Body):
    helpful: StrictBool


class RatingIn(Body):
    rating: StrictInt
    comment: str = ""


class NewLeadRule(Body):
    name: str
    pattern: str
    lead: Lead = Lead.QUALIFIED
    looks_at: LeadRule.Source = LeadRule.Source.MESSAGE
    match: LeadRule.Match = LeadRule.Match.PHRASE
    enabled: bool = True


class LeadRuleChange(Body):
    name: str | None = None
    pattern: str | None = None
    lead: Lead | None = None
    looks_at: LeadRule.Source | None = None
    match: LeadRule.Match | None = None
    enabled: bool | None = None


class LeadRuleOut(Schema):
    id: UUID
    name: str
    pattern: str
    lead: Lead
    looks_at: LeadRule.Source
    match: LeadRule.Match
    enabled: bool


class TotalsOut(Schema):
    """The last five are null for a key that may not see spend."""

    conversations: int
    open: int
    resolved_confirmed: int
    resolved_assumed: int
    handed_off: int
    abandoned: int
    qualified: int
    disqualified: int
    resolution_rate: float | None
    turns: int
    latency_median_ms: int | None
    latency_p95_ms: int | None
    drafts: int
    drafts_stopped: int
    thumbs_up: int
    thumbs_down: int
    ratings: int
    average_rating: float | None
    satisfaction: float | None
    tokens: int | None = None
    usd: float | None = None
    answering_usd: float | None = None
    usd_per_resolution: float | None = None
    unpriced_calls: int | None = None


class DayTotalsOut(TotalsOut):
    day: date


class DashboardOut(Schema):
    since: date
    until: date
    total: TotalsOut
    handoff_reasons: dict[str, int]
    ratings: dict[int, int]
    budgets: list[BudgetOut] | None
    days: list[DayTotalsOut]


def dashboard_of(figures: Figures) -> dict[str, object]:
    return {
        "since": figures.period.since,
        "until": figures.period.until,
        "total": figures.named(figures.total),
        "handoff_reasons": dict(figures.total.handoffs.most_common()),
        "ratings": figures.total.ratings,
        "budgets": None if figures.budgets is None else [*map(BudgetOut.of, figures.budgets)],
        "days": [{"day": day.day, **figures.named(day)} for day in figures.days],
    }
