"""Work that every tenant needs once a day."""

from datetime import UTC, timedelta

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction

from apps.common.database.connections import lock_until_commit
from apps.jobs.models import Job
from apps.jobs.outbox import JobKind

DAILY: list[JobKind] = []

_HOUR_UTC = 3


@transaction.atomic
def schedule_daily_jobs() -> None:
    """Give each tenant its next job of each kind. Any number of schedulers may call it at any time."""
    lock_until_commit("daily")
    # The clock that makes jobs due. By a slower one, the job that has just run would be promised again.
    with connection.cursor() as cursor:
        cursor.execute("SELECT clock_timestamp()")
        now = cursor.fetchone()[0].astimezone(UTC)
    due = now.replace(hour=_HOUR_UTC, minute=0, second=0, microsecond=0) + timedelta(
        days=now.hour >= _HOUR_UTC
    )
    for kind in DAILY:
        promised = Job.objects.filter(kind=kind.name, dead_at=None, tenant__isnull=False).values("tenant")
        tenants = apps.get_model(settings.TENANT_MODEL).objects.exclude(id__in=promised)
        Job.objects.bulk_create(Job(tenant=t, kind=kind.name, queue=kind.queue, due_at=due) for t in tenants)
