"""Stores traces, keeps their daily sums, and archives the old ones."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from apps.common.database.compiled import insert
from apps.common.database.prepared import run_prepared
from apps.inference import archives
from apps.inference.attempts import Attempt
from apps.inference.models import CachedReply, DailyUsage, IdempotentRequest, Trace
from apps.jobs.outbox import JobKind, Queue
from apps.policies.periods import Kept, cutoff
from apps.policies.redaction import Redactor
from apps.tenants.access import Actor, Permission, authorize

TRACES_PER_ARCHIVE = 1000
CONVERSATION_KEY, CUSTOMER_KEY = "tenet_conversation", "tenet_customer"
"""In the metadata of a trace that has no turn, so that export and erasure can tell whose it is."""
USER_KEY = "user"
"""In a model call's metadata: the caller's id for the customer."""

_marks: ContextVar[dict[str, str] | None] = ContextVar("marks", default=None)

_ADD_TO_DAY = """
    INSERT INTO inference_dailyusage AS sums
        (day, feature, model, requests, failures, cache_hits, input_tokens, output_tokens, usd, unpriced)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
    ON CONFLICT (day, feature, model) DO UPDATE SET
        requests = sums.requests + excluded.requests,
        failures = sums.failures + excluded.failures,
        cache_hits = sums.cache_hits + excluded.cache_hits,
        input_tokens = sums.input_tokens + excluded.input_tokens,
        output_tokens = sums.output_tokens + excluded.output_tokens,
        usd = sums.usd + excluded.usd,
        unpriced = sums.unpriced + excluded.unpriced
"""


@contextmanager
def traced_for(conversation_id: UUID | None, external_id: str = "") -> Iterator[None]:
    """Marks each trace inside it as that conversation's or, with none, as that customer's."""
    of_customer = {CUSTOMER_KEY: customer_mark(external_id)} if external_id else None
    token = _marks.set({CONVERSATION_KEY: str(conversation_id)} if conversation_id else of_customer)
    try:
        yield
    finally:
        _marks.reset(token)


def customer_mark(external_id: str) -> str:
    """The id may be an email address, and a trace holds none."""
    return hashlib.sha256(external_id.encode()).hexdigest()


def save_trace(trace: Trace, attempts: Sequence[Attempt]) -> None:
    """Each attempt counts under its own model, so a fallback's cost is not put down to the first choice."""
    trace.metadata |= _marks.get() or {}
    insert(trace)
    rows: list[tuple[Any, ...]] = [
        (
            *(made.target.name, 1, int(made.error is not None), 0),
            *(
                made.usage.input_tokens,
                made.usage.output_tokens,
                made.usd or Decimal(0),
                int(made.usd is None),
            ),
        )
        for made in attempts
    ]
    if trace.cache == "hit":
        rows.append((trace.model, 1, 0, 1, 0, 0, 0, 0))
    for row in sorted(rows):  # In one order, so that two requests cannot deadlock.
        run_prepared(_ADD_TO_DAY, [trace.created_at.date(), str(trace.feature), *row])


def add_verdict(trace_id: UUID, name: str, verdict: Any) -> None:
    """What was later decided about a reply."""
    if trace := Trace.objects.filter(id=trace_id).only("verdicts").first():
        trace.verdicts[name] = redacted(verdict, Redactor())
        trace.save(update_fields=["verdicts"])


def redacted(value: Any, redactor: Redactor) -> Any:
    return map_strings(value, redactor.redact)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def visible_traces(actor: Actor) -> QuerySet[Trace]:
    """For admins only, since a trace can hold the text of any document."""
    authorize(actor, Permission.MANAGE_TENANT)
    return Trace.objects.all()


def visible_usage(actor: Actor) -> QuerySet[DailyUsage]:
    authorize(actor, Permission.MANAGE_TENANT)
    return DailyUsage.objects.all()


def apply_retention() -> None:
    now = timezone.now()
    CachedReply.objects.filter(expires_at__lt=now).delete()
    IdempotentRequest.objects.filter(expires_at__lt=now).delete()
    archived_before, deleted_before = cutoff(Kept.TRACES), cutoff(Kept.ARCHIVES)
    old = Trace.objects.filter(created_at__lt=max(filter(None, [archived_before, deleted_before])))
    with archives.archives_held():
        batch = list(old.order_by("created_at", "id").select_for_update().values()[:TRACES_PER_ARCHIVE])
        if kept := [row for row in batch if deleted_before is None or row["created_at"] >= deleted_before]:
            archives.write_archive(kept)
        old.filter(id__in=[row["id"] for row in batch]).delete()
        if len(batch) == TRACES_PER_ARCHIVE or (deleted_before and _trim_archives(deleted_before.date())):
            RETENTION.enqueue({})


def _trim_archives(oldest: date) -> bool:
    """Drops the traces of days before `oldest` from a few files, and says whether there may be more."""

    def unexpired(rows: list[archives.Row]) -> list[archives.Row]:
        return [row for row in rows if row["created_at"] >= oldest.isoformat()]

    due = [archive for archive in archives.list_archives() if archive.first_day < oldest]
    dropped = sum(archive.rewrite(unexpired) for archive in due[: archives.FILES_AT_ONCE])
    return bool(dropped) and len(due) > archives.FILES_AT_ONCE


RETENTION = JobKind("traces.retain", Queue.INDEXING, apply_retention)
