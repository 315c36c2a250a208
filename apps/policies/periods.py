"""How long a tenant keeps each kind of data. The app that holds the data applies its period."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import DurationField, Expression, ExpressionWrapper, IntegerField, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.jobs.outbox import JobKind
from apps.policies.models import Retention

ROWS_AT_ONCE = 1000


class Kept(StrEnum):
    """Each value is the period's name in the table, in REST and in the configuration file."""

    CONVERSATIONS = "conversation_days"
    MEMORY = "memory_days"
    TRACES = "trace_days"
    ARCHIVES = "archive_days"
    RUNS = "run_days"
    DELIVERIES = "delivery_days"
    EVENTS = "event_days"
    AUDIT_LOG = "audit_days"


def default_days(kept: Kept) -> int | None:
    """`None` is for good."""
    return {
        Kept.MEMORY: settings.TENET_MEMORY_DAYS,
        Kept.TRACES: settings.TENET_TRACE_DAYS,
        Kept.RUNS: settings.TENET_RUN_DAYS,
        Kept.DELIVERIES: 30,
    }.get(kept)


def days_in_effect(kept: Kept, own: Retention | None) -> int | None:
    return getattr(own, kept, None) or default_days(kept)


def cutoff(kept: Kept) -> datetime | None:
    """What is older than this has expired. `None` if nothing ever does."""
    days = days_in_effect(kept, Retention.objects.first())
    return None if days is None else timezone.now() - timedelta(days=days)


def period_in_sql(kept: Kept) -> Expression:
    """For a kind that has a default, so that a turn needs no query of its own to learn the period."""
    days = Coalesce(Subquery(Retention.objects.values(kept)), default_days(kept), output_field=IntegerField())
    return ExpressionWrapper(days * timedelta(days=1), output_field=DurationField())


@transaction.atomic
def delete_expired(rows: QuerySet[Any], kept: Kept, *, by: str, again: JobKind) -> None:
    """One batch of the rows whose field `by` is too old. If there may be more, `again` is promised."""
    if (before := cutoff(kept)) is None:
        return
    expired = rows.filter(**{f"{by}__lt": before}).order_by().select_for_update(skip_locked=True)
    batch = list(expired.values_list("pk", flat=True)[:ROWS_AT_ONCE])
    rows.filter(pk__in=batch).delete()
    if len(batch) == ROWS_AT_ONCE:
        again.enqueue({})
