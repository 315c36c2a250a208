from datetime import date, datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.inference import traces
from apps.inference.api.chat import UsageOut, usage_fields
from apps.inference.contract import Usage
from apps.inference.models import DailyUsage, Trace
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires

router = Router(tags=["Models"], auth=Requires(Permission.MANAGE_TENANT))


class TraceOut(Schema):
    id: UUID
    created_at: datetime
    feature: str
    turn_id: UUID | None
    prompt: dict[str, Any] | None
    model: str
    status: Trace.Status
    error: str
    stop_reason: str
    attempts: list[dict[str, Any]]
    usage: UsageOut
    usd: float | None = Field(description="Null if a model that was used has no price.")
    latency_ms: int
    cache: str
    degraded: bool
    redactions: dict[str, Any]
    verdicts: dict[str, Any]
    metadata: dict[str, Any]

    @staticmethod
    def resolve_usage(trace: Trace) -> dict[str, Any]:
        return usage_fields(Usage(**trace.usage))


class TraceWithText(TraceOut):
    messages: list[dict[str, Any]]
    reply: str


class DailyUsageOut(Schema):
    day: date
    feature: str
    model: str
    requests: int
    failures: int
    cache_hits: int
    input_tokens: int
    output_tokens: int
    usd: float
    unpriced: int = Field(description="Requests that `usd` leaves out, for want of a price.")


@router.get("/traces", response=list[TraceOut])
@paged
def list_traces(
    request: ApiRequest, feature: str = "", status: Trace.Status | None = None, turn_id: UUID | None = None
) -> QuerySet[Trace]:
    """Newest first."""
    filters = {"feature": feature, "status": status, "turn_id": turn_id}
    visible = traces.visible_traces(request.auth).defer("messages", "reply")
    return visible.filter(**{name: value for name, value in filters.items() if value})


@router.get("/traces/{trace_id}", response=TraceWithText)
def get_trace(request: ApiRequest, trace_id: str) -> Trace:
    return find(traces.visible_traces(request.auth), trace_id)


@router.get("/usage", response=list[DailyUsageOut])
@paged
def list_usage(request: ApiRequest, since: date = date.min) -> QuerySet[DailyUsage]:
    """By UTC day, feature and model."""
    return traces.visible_usage(request.auth).filter(day__gte=since)
