"""Starts, schedules and ends runs. A run is a chain of short jobs, with all of its state in PostgreSQL."""

import uuid
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, F
from django.utils import timezone

from apps.common.tenancy import current_tenant
from apps.jobs.outbox import JobKind, Queue
from apps.sources.models.sync import Source, SyncItem, SyncRun
from apps.sources.sync.frontier import Outcome, Role
from apps.sources.sync.holding import (
    Superseded,
    SyncFailed,
    holding,
    lock_source,
    own_documents,
    running,
    staging_folder,
)
from apps.sources.sync.steps import BRIEF_PAUSE_SECONDS, advance, seconds_to_wait
from apps.sources.sync.verdict import hold_back
from apps.tenants.events import raise_event
from apps.tenants.lifecycle import DELETE_FOLDER
from apps.tenants.models import Tenant

RETRY_AFTER_FAILURE = timedelta(hours=1)
RUNS_KEPT = 20

Status = SyncRun.Status


def start_run(source: Source, *, forced: bool = False) -> SyncRun:
    """Under the source's lock. A run that is under way is left to go on."""
    run, is_new = source.runs.get_or_create(status=Status.RUNNING, defaults={"forced": forced})
    if is_new:
        schedule(source, None)
        SYNC_STEP.enqueue({"run_id": str(run.id), "step": run.step})
    return run


def stop_run(source: Source, cause: str) -> None:
    """Under the source's lock. A worker in the middle of a step can write nothing afterwards."""
    if run := source.runs.filter(status=Status.RUNNING).first():
        _end(run, Status.STOPPED, cause)
        run.save()


def schedule(source: Source, moment: datetime | None) -> None:
    source.next_run_at = moment
    source.save(update_fields=["next_run_at"])
    if moment:
        payload = {"source_id": str(source.id), "moment": moment.isoformat()}
        SYNC_DUE.enqueue(payload, delay=max(moment - timezone.now(), timedelta()))


def next_moment(source: Source, run: SyncRun) -> datetime:
    interval = timedelta(minutes=source.interval_minutes)
    gap = min(interval, RETRY_AFTER_FAILURE) if run.status == Status.FAILED else interval
    ended = run.finished_at or timezone.now()
    return max(ended + gap, run.not_before or ended)


def counts_of(run: SyncRun) -> dict[str, int]:
    found = run.counts if run.finished_at else _count(run)
    return {outcome: found.get(outcome, 0) for outcome in Outcome.values if outcome != Outcome.FOLLOWED}


def _count(run: SyncRun) -> dict[str, int]:
    return dict(run.items.exclude(role=Role.ROBOTS).values_list("outcome").annotate(Count("id")))


@transaction.atomic
def _start_when_due(source_id: str, moment: str) -> None:
    source = lock_source(source_id)
    if source is None or source.next_run_at != datetime.fromisoformat(moment):
        return
    if Tenant.objects.filter(id=current_tenant().id, suspended=True).exists():
        schedule(source, timezone.now() + RETRY_AFTER_FAILURE)
    else:
        start_run(source)


def _take_step(run_id: str, step: int) -> None:
    if run := _take_over(run_id, step):
        with suppress(Superseded):
            try:
                _go_on_or_finish(run, has_more=advance(run))
            except SyncFailed as error:
                with holding(run):
                    _finish(run, Status.FAILED, str(error))


def _go_on_or_finish(run: SyncRun, *, has_more: bool) -> None:
    with holding(run):
        if has_more:
            run.step += 1
            pause = seconds_to_wait(run)
            delay = timedelta(seconds=pause) if pause > BRIEF_PAUSE_SECONDS else None
            SYNC_STEP.enqueue({"run_id": str(run.id), "step": run.step}, delay=delay)
        else:
            _finish(run, Status.INCOMPLETE if run.cause else Status.COMPLETE, run.cause)


@transaction.atomic
def _take_over(run_id: str, step: int) -> SyncRun | None:
    run = running(run_id).first()
    if run and lock_source(run.source_id) and running(run_id).filter(step=step).update(holder=uuid.uuid4()):
        return running(run_id).select_related("source").get()
    return None


def _give_up(run_id: str, step: int) -> None:
    if run := _take_over(run_id, step):
        with holding(run):
            _finish(run, Status.FAILED, "The sync kept failing inside Tenet. Its dead letter has the cause.")


def _finish(run: SyncRun, status: str, cause: str) -> None:
    source = run.source
    if status == Status.COMPLETE:
        _remember_the_rest(run)
    _end(run, status, cause)
    stale = source.items.exclude(run=run).filter(disabled=False)
    (stale if status == Status.COMPLETE else stale.filter(kept={})).only("id").delete()
    source.runs.filter(id__in=source.runs.values("id")[RUNS_KEPT:]).delete()
    schedule(source, None if source.paused else next_moment(source, run))
    if status != Status.COMPLETE:
        # Neither the address nor the cause: whoever gets events may not hold the source's scopes.
        raise_event(f"source.{status}", f"The sync of a source ended as {status}.", source_id=str(source.id))


def _remember_the_rest(run: SyncRun) -> None:
    """Pages with no document may still lead to others, on the day that they fail."""
    rest = run.items.exclude(outcome=Outcome.FAILED).exclude(role=Role.SITEMAP)
    rest = rest.exclude(address__in=own_documents(run.source).values("external_id"))
    rest.update(kept=F("found"), kept_links=F("found_links"))


def _end(run: SyncRun, status: str, cause: str) -> None:
    hold_back(run, Outcome.ADDED, Outcome.CHANGED, Outcome.REMOVED)
    SyncItem.objects.filter(run=run, outcome=Outcome.WAITING).update(
        outcome=Outcome.SKIPPED, reason="The sync ended before it could be read."
    )
    run.status, run.cause, run.finished_at, run.counts = status, cause, timezone.now(), _count(run)
    DELETE_FOLDER.enqueue({"folder": staging_folder(run)})


SYNC_DUE = JobKind("source.due", Queue.INDEXING, _start_when_due, max_attempts=50)
SYNC_STEP = JobKind("source.step", Queue.INDEXING, _take_step, on_dead=_give_up)
