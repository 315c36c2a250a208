"""How far behind each queue is, across all tenants."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from django.db import DatabaseError, connection
from django.db.models import Count, F, Max
from django.db.models.functions import Now

from apps.common.telemetry import metrics, names
from apps.common.telemetry.spans import Attributes
from apps.jobs.leases import runnable_jobs
from apps.jobs.models import Job, Queue


@dataclass(frozen=True)
class Backlog:
    waiting: int
    lag_seconds: float
    """Since the oldest job that could run became due."""
    dead: int


def backlog_of(queue: str) -> Backlog:
    due = runnable_jobs().filter(queue=queue).aggregate(waiting=Count("id"), lag=Max(Now() - F("due_at")))
    dead = Job.objects.filter(queue=queue, dead_at__isnull=False).count()
    return Backlog(due["waiting"], (due["lag"] or timedelta()).total_seconds(), dead)


def report_backlogs() -> None:
    """For the scheduler, which goes on reporting when no worker is left."""
    metrics.QUEUE_LAG.observe(lambda: _readings(lambda backlog: backlog.lag_seconds))
    metrics.QUEUE_WAITING.observe(lambda: _readings(lambda backlog: backlog.waiting))
    metrics.DEAD_LETTERS.observe(lambda: _readings(lambda backlog: backlog.dead))


def _readings(figure: Callable[[Backlog], float]) -> list[tuple[float, Attributes]]:
    try:
        return [(figure(backlog_of(queue)), {names.QUEUE: queue}) for queue in Queue.values]
    except DatabaseError:
        return []
    finally:
        connection.close()
