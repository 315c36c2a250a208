"""The overviews' figures."""

from datetime import datetime

from django.db.models import QuerySet
from ninja import Field, Router, Schema

from apps.common.rest.pages import paged
from apps.console import usage
from apps.console.checklist import Checklist, read_checklist
from apps.console.health import Health, check_health
from apps.console.models import TenantUsage
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires

router = Router(tags=["Tenant"], auth=Requires(Permission.MANAGE_TENANT))
platform_router = Router(tags=["Platform"], auth=Requires(Permission.MANAGE_PLATFORM))


class ChecklistOut(Schema):
    has_knowledge: bool
    has_been_tried: bool
    is_embedded: bool


class QueueHealthOut(Schema):
    name: str
    has_worker: bool
    waiting: int
    lag_seconds: int = Field(description="How long the oldest job that could run has been due.")


class DeadLetterCountOut(Schema):
    tenant: str | None = Field(description="Its slug, or null for the platform's own jobs.")
    count: int


class PlatformHealthOut(Schema):
    queues: list[QueueHealthOut]
    dead_letters: list[DeadLetterCountOut]


class TenantUsageOut(Schema):
    slug: str = Field(validation_alias="tenant.slug")
    documents: int
    conversations: int = Field(description="Those with a message this month.")
    tokens: int
    usd: float
    measured_at: datetime


@router.get("/checklist", response=ChecklistOut)
def get_checklist(request: ApiRequest) -> Checklist:
    return read_checklist(request.auth)


@platform_router.get("/health", response=PlatformHealthOut)
def get_health(request: ApiRequest) -> Health:
    return check_health(request.auth)


@platform_router.get("/usage", response=list[TenantUsageOut])
@paged
def list_usage_by_tenant(request: ApiRequest) -> QuerySet[TenantUsage]:
    """This calendar month, in UTC, by spend.

    Asking measures five tenants at once, and has a job measure any others whose figures are missing or over
    five minutes old.
    """
    usage.refresh_usage(request.auth)
    return usage.visible_usage(request.auth)
