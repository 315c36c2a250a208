"""Stores traces, keeps their daily sums, and archives the old ones."""

import gzip
import json
from collections.abc import Callable, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.common.tenancy import current_tenant
from apps.inference.attempts import Attempt
from apps.inference.models import CachedReply, DailyUsage, IdempotentRequest, Trace
from apps.jobs.outbox import JobKind, Queue
from apps.policies.redaction import Redactor
from apps.tenants.access import Actor, Permission, authorize

TRACES_PER_ARCHIVE = 1000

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


def save_trace(trace: Trace, attempts: Sequence[Attempt]) -> None:
    """Each attempt counts under its own model, so a fallback's cost is not put down to the first choice."""
    trace.save(force_insert=True)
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
    with connection.cursor() as cursor:
        for row in sorted(rows):  # In one order, so that two requests cannot deadlock.
            cursor.execute(_ADD_TO_DAY, [trace.created_at.date(), trace.feature, *row])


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
    old = Trace.objects.filter(created_at__lt=now - timedelta(days=settings.TENET_TRACE_DAYS))
    with transaction.atomic():
        batch = list(old.order_by("created_at", "id").select_for_update().values()[:TRACES_PER_ARCHIVE])
        if batch:
            _archive(batch)
            old.filter(id__in=[row["id"] for row in batch]).delete()
        if len(batch) == TRACES_PER_ARCHIVE:
            RETENTION.enqueue({})


def _archive(rows: Sequence[Any]) -> None:
    # Named after its first trace, so that a run after a crash replaces the file it left.
    name = f"{current_tenant().schema_name}/traces/{rows[0]['created_at']:%Y-%m-%d}-{rows[0]['id']}.jsonl.gz"
    lines = "".join(json.dumps(row, cls=DjangoJSONEncoder) + "\n" for row in rows)
    default_storage.delete(name)
    default_storage.save(name, ContentFile(gzip.compress(lines.encode())))


RETENTION = JobKind("traces.retain", Queue.INDEXING, apply_retention)
