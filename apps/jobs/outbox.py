"""Promising work: a row in the caller's transaction, and a wake-up once it commits."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from django.db import connection, transaction
from django.db.models.functions import Now
from kombu.exceptions import OperationalError
from redis import RedisError

from apps.common.errors import TenetError
from apps.common.telemetry.spans import Interruption, traceparent
from apps.common.tenancy import tenant_id_or_none, tenant_key
from apps.jobs.celery import app
from apps.jobs.models import Job, Queue

__all__ = ["KINDS", "GiveUp", "JobKind", "Postponed", "Queue", "hasten", "wake"]

logger = logging.getLogger(__name__)

KINDS: dict[str, "JobKind"] = {}


class Postponed(Interruption):
    """From a handler that cannot go on yet. The job keeps its place in order, and no attempt is counted."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"Wait for {seconds:.1f} seconds.")
        self.seconds = seconds


class GiveUp(TenetError):
    """From a handler whose job should become a dead letter at once."""


@dataclass(frozen=True)
class JobKind:
    """A kind of work. Its name is stored in rows, so it never changes.

    `handler` gets the payload as keyword arguments, inside the job's tenant, and may run twice.
    `on_dead` gets the same, in the transaction that gives the job up.
    """

    name: str
    queue: Queue
    handler: Callable[..., None]
    on_dead: Callable[..., None] | None = None
    max_attempts: int = 8

    def __post_init__(self) -> None:
        KINDS[self.name] = self

    def enqueue(
        self, payload: Mapping[str, object], *, ordering_key: str = "", delay: timedelta | None = None
    ) -> Job:
        """Jobs that share an ordering key run one at a time, oldest first. The sweep wakes a delayed one."""
        if not connection.in_atomic_block:
            raise RuntimeError("Enqueue a job in the transaction of the change that calls for it.")
        job = Job.objects.create(
            tenant_id=tenant_id_or_none(),
            kind=self.name,
            queue=self.queue,
            payload=dict(payload),
            ordering_key=ordering_key and tenant_key(self.queue, ordering_key),
            due_at=Now() + delay if delay else Now(),
            # Work that keeps coming round would otherwise be one endless trace.
            traceparent="" if delay else traceparent(),
        )
        if not delay:
            transaction.on_commit(partial(wake, self.queue))
        return job

    @property
    def own_key(self) -> str:
        """The ordering key of this tenant's jobs from `enqueue_once`."""
        return tenant_key(self.queue, self.name)

    def enqueue_once(self, *, delay: timedelta | None = None) -> None:
        """For work that takes no payload and runs one at a time, so that one waiting job does for many."""
        waiting = Job.objects.filter(ordering_key=self.own_key, dead_at=None, lease=None)
        # The lock keeps that job from starting before the caller's change is there for it to see.
        if not waiting.select_for_update().values("id")[:1]:
            self.enqueue({}, ordering_key=self.name, delay=delay)


def hasten(queue: Queue, ordering_prefix: str) -> None:
    """End the waits of this tenant's jobs whose ordering keys begin so, even one being asked for now."""
    ordered = Job.objects.filter(queue=queue, tenant=tenant_id_or_none(), dead_at=None)
    if ordered.filter(ordering_key__startswith=tenant_key(queue, ordering_prefix)).update(due_at=Now()):
        transaction.on_commit(partial(wake, queue))


def wake(queue: str, *, after_seconds: float | None = None) -> None:
    """Ask a worker to look at a queue. The message names no job, so losing or repeating it is harmless."""
    try:
        app.send_task("jobs.work", args=[str(queue)], queue=str(queue), countdown=after_seconds)
    except (OperationalError, RedisError) as error:
        logger.warning("The %s queue was not woken, so the sweep will do it: %s", queue, error)
