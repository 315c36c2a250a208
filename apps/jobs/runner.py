"""Runs jobs: the same code in a Celery worker and in a command that has no worker."""

import logging
import random
from collections.abc import Mapping
from contextlib import AbstractContextManager
from datetime import timedelta

from django.db import transaction
from django.db.models import Case, F, Q, When
from django.db.models.functions import Now
from opentelemetry.trace import SpanKind

from apps.common.broker import broker
from apps.common.database.connections import release_connection
from apps.common.errors import TenetError
from apps.common.telemetry import names
from apps.common.telemetry.spans import entrance, error_type, mark_failed
from apps.common.tenancy import enter_tenant, outside_tenants
from apps.jobs.leases import claim, renewing, runnable_jobs, still_held
from apps.jobs.models import Job, Queue
from apps.jobs.outbox import KINDS, GiveUp, Postponed, wake
from apps.jobs.shares import SHARES

logger = logging.getLogger(__name__)

MAX_BACKOFF_SECONDS = 300
_LONGEST_TIMER_SECONDS = 30  # A worker keeps timers in memory, and the sweep is soon enough for the rest.
_MOST_WAKE_UPS = 16
_ATTEMPTS_AT_UNKNOWN_KIND = 8  # During an upgrade, a newer worker may know it.


def run_next(queue: str, *, only: Mapping[str, object] | None = None) -> bool:
    """Run one job, and say whether there was one. `only` filters the jobs by their fields."""
    with outside_tenants():
        room = SHARES[queue].room_for()
        job = None if room is None else claim(queue, room, Q(**only or {}))
        if job is None:
            return False
        about = {names.JOB: job.kind, names.QUEUE: job.queue, names.ATTEMPT: job.attempts}
        traced = entrance(f"job {job.kind}", about, parent=job.traceparent, kind=SpanKind.CONSUMER)
        with traced as span, _tenant_of(job):
            if failure := _run(job):
                mark_failed(span, error_type(failure))
        return True


def _run(job: Job) -> Exception | None:
    try:
        with SHARES[job.queue].place_for(job.tenant_id), renewing(job):
            _attempt(job)
    except Postponed as asked:
        _postpone(job, asked.seconds)
    except GiveUp as error:
        logger.warning("%s was given up: %s", job, error)
        _record_failure(job, error)
        return error
    except Exception as error:
        logger.exception("%s failed on attempt %d", job, job.attempts)
        release_connection()  # It may be what broke.
        _record_failure(job, error)
        return error
    else:
        still_held(job).delete()
    return None


def drain(*queues: str) -> None:
    """Run jobs here until none is due, on the given queues or on all of them."""
    while any([run_next(queue) for queue in queues or Queue.values]):  # noqa: C419 - each queue gets a turn
        pass


def sweep() -> None:
    """Wake the queues that have work: retries now due, expired leases and whatever Redis lost."""
    for queue in Queue.values:
        # A wake-up sets one thread going, and what a killed worker left should not be done one at a time.
        if due := runnable_jobs().filter(queue=queue)[:_MOST_WAKE_UPS].count():
            for _ in range(due - broker().llen(queue)):
                wake(queue)


def backoff(attempts: int) -> timedelta:
    seconds = min(2 ** (attempts - 1), MAX_BACKOFF_SECONDS)
    return timedelta(seconds=seconds * random.uniform(0.75, 1))  # noqa: S311 - jitter


class WorkerLost(TenetError):
    pass


def _attempt(job: Job) -> None:
    kind = KINDS[job.kind]
    if job.attempts > kind.max_attempts:
        raise WorkerLost("The worker stopped while it was running this job.")
    kind.handler(**job.payload)


def _postpone(job: Job, seconds: float) -> None:
    # If it was hastened while it ran, the reason to wait may be gone.
    due_at = Case(When(due_at=job.due_at, then=Now() + timedelta(seconds=seconds)), default=F("due_at"))
    still_held(job).update(due_at=due_at, lease=None, leased_until=None, attempts=F("attempts") - 1)
    if seconds <= _LONGEST_TIMER_SECONDS:
        wake(job.queue, after_seconds=seconds + 0.01)


def _record_failure(job: Job, error: Exception) -> None:
    kind = KINDS.get(job.kind)
    # Other errors can quote data, and staff who read dead letters may not hold its scopes.
    cause = str(error) if isinstance(error, TenetError) else f"{type(error).__name__}; see the worker's log."
    released = {"lease": None, "leased_until": None, "error": cause}
    allowed = kind.max_attempts if kind else _ATTEMPTS_AT_UNKNOWN_KIND
    if job.attempts < allowed and not isinstance(error, GiveUp):
        still_held(job).update(due_at=Now() + backoff(job.attempts), **released)
        return
    # If `on_dead` fails, the job stays leased and is given up again when the lease runs out.
    with transaction.atomic():
        if still_held(job).update(dead_at=Now(), **released) and kind and kind.on_dead:
            kind.on_dead(**job.payload)


def _tenant_of(job: Job) -> AbstractContextManager[None]:
    return enter_tenant(job.tenant) if job.tenant else outside_tenants()
