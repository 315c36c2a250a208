"""Claiming jobs. A lease is short and its holder renews it, so a killed worker's job soon runs again."""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from datetime import timedelta

from django.db import DatabaseError, connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Now

from apps.jobs.models import Job

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=20)

_last_served: dict[str, uuid.UUID] = {}


def runnable_jobs() -> QuerySet[Job]:
    live = Job.objects.filter(dead_at=None)
    earlier = live.filter(ordering_key=OuterRef("ordering_key"), id__lt=OuterRef("id"))
    return live.filter(
        Q(leased_until=None) | Q(leased_until__lt=Now()),
        Q(ordering_key="") | ~Exists(earlier),
        due_at__lte=Now(),
    )


@transaction.atomic
def claim(queue: str, *only: Q) -> Job | None:
    """Lease the next job. Tenants take turns, so that one's backlog does not hold up the rest."""
    jobs = runnable_jobs().filter(*only, queue=queue).select_for_update(skip_locked=True, of=["self"])
    jobs = jobs.select_related("tenant").order_by("tenant_id", "id")
    previous = _last_served.pop(queue, None)
    job = (previous and jobs.filter(Q(tenant__gt=previous) | Q(tenant=None)).first()) or jobs.first()
    if job is None:
        return None
    if job.tenant_id:
        _last_served[queue] = job.tenant_id
    job.lease = uuid.uuid4()
    job.attempts += 1
    Job.objects.filter(id=job.id).update(
        lease=job.lease, leased_until=lease_end(), attempts=F("attempts") + 1
    )
    return job


def still_held(job: Job) -> QuerySet[Job]:
    """The job's row, unless its lease has passed to another worker."""
    return Job.objects.filter(id=job.id, lease=job.lease)


@contextmanager
def renewing(job: Job) -> Iterator[None]:
    finished = keep_renewing(str(job), lambda until: still_held(job).update(leased_until=until))
    try:
        yield
    finally:
        finished.set()


def keep_renewing(what: str, extend: Callable[[Combinable], object]) -> threading.Event:
    """Calls `extend` with a lease's new end, in the caller's tenant, until the returned event is set."""
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(LEASE.total_seconds() / 4):
            try:
                extend(lease_end())
            except DatabaseError as error:
                logger.warning("The lease on %s was not renewed: %s", what, error)
            finally:
                connection.close()

    threading.Thread(target=copy_context().run, args=[renew], name=f"lease on {what}", daemon=True).start()
    return finished


def lease_end() -> Combinable:
    return Now() + LEASE
