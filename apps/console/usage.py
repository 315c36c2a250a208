"""Usage and spend across all tenants, for the operator. Only totals ever leave a tenant."""

from datetime import UTC, datetime, time, timedelta

from django.db import IntegrityError, ProgrammingError, transaction
from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone

from apps.budgets.models import Counter
from apps.budgets.periods import Period, first_day, today
from apps.common.tenancy import enter_tenant
from apps.console.models import TenantUsage
from apps.conversations.inbound import visible_conversations
from apps.jobs.models import Job
from apps.jobs.outbox import JobKind, Queue
from apps.sources.documents import listed_documents
from apps.tenants.access import SYSTEM, Actor, Permission, authorize
from apps.tenants.models import Tenant

MEASURED_AT_ONCE = 5
FRESH_FOR = timedelta(minutes=5)


def visible_usage(actor: Actor) -> QuerySet[TenantUsage]:
    authorize(actor, Permission.MANAGE_PLATFORM)
    return TenantUsage.objects.select_related("tenant")


def refresh_usage(actor: Actor) -> int:
    """Measures the few tenants with the oldest figures, and gives how many stale ones it left to a job."""
    authorize(actor, Permission.MANAGE_PLATFORM)
    for tenant in Tenant.objects.order_by(F("usage__measured_at").asc(nulls_first=True))[:MEASURED_AT_ONCE]:
        _measure(tenant)
    left = _stale_tenants().count()
    if left and not Job.objects.filter(tenant=None, kind=MEASURE_USAGE.name, dead_at=None).exists():
        with transaction.atomic():
            MEASURE_USAGE.enqueue({})
    return left


def totals_of(usage: QuerySet[TenantUsage]) -> dict[str, object]:
    figures = ("documents", "conversations", "tokens", "usd")
    return usage.aggregate(**{name: Sum(name, default=0) for name in figures})


def _stale_tenants() -> QuerySet[Tenant]:
    return Tenant.objects.filter(Q(usage=None) | Q(usage__measured_at__lt=timezone.now() - FRESH_FOR))


def _measure(tenant: Tenant) -> None:
    month = first_day(Period.MONTH, today())
    try:
        with enter_tenant(tenant):
            spent = Counter.objects.filter(day__gte=month).aggregate(
                tokens=Sum("tokens", default=0), usd=Sum("usd", default=0)
            )
            active = visible_conversations(SYSTEM).filter(
                updated_at__gte=datetime.combine(month, time(), UTC)
            )
            figures = {
                "conversations": active.count(),
                "documents": listed_documents(SYSTEM).count(),
                **spent,
            }
        TenantUsage.objects.bulk_create(
            [TenantUsage(tenant=tenant, measured_at=timezone.now(), **figures)],
            update_conflicts=True,
            unique_fields=["tenant"],
            update_fields=["measured_at", *figures],
        )
    except (IntegrityError, ProgrammingError):
        if Tenant.objects.filter(id=tenant.id).exists():  # Otherwise it has just been deleted.
            raise


def _measure_stale_tenants() -> None:
    for tenant in _stale_tenants():
        _measure(tenant)


MEASURE_USAGE = JobKind("usage.measure", Queue.INDEXING, _measure_stale_tenants)
