"""How the queues are doing. It gives only counts, since a job's payload and error are its tenant's."""

from dataclasses import dataclass

from django.db.models import Count, Min
from django.utils import timezone

from apps.jobs.leases import runnable_jobs
from apps.jobs.models import Job, Queue
from apps.jobs.presence import has_worker
from apps.tenants.access import Actor, Permission, authorize


@dataclass(frozen=True)
class QueueHealth:
    name: str
    has_worker: bool
    waiting: int
    lag_seconds: int
    """How long the oldest job that could run has been due."""


@dataclass(frozen=True)
class DeadLetters:
    tenant: str | None
    count: int


@dataclass(frozen=True)
class Health:
    queues: list[QueueHealth]
    dead_letters: list[DeadLetters]


def check_health(actor: Actor) -> Health:
    authorize(actor, Permission.MANAGE_PLATFORM)
    now = timezone.now()
    due = runnable_jobs().values_list("queue").annotate(Count("id"), Min("due_at"))
    backlog = {queue: (count, max(0, int((now - oldest).total_seconds()))) for queue, count, oldest in due}
    dead = Job.objects.exclude(dead_at=None).values_list("tenant__slug").annotate(count=Count("id"))
    return Health(
        [QueueHealth(queue, has_worker(queue), *backlog.get(queue, (0, 0))) for queue in Queue.values],
        [DeadLetters(*row) for row in dead.order_by("-count", "tenant__slug")],
    )
