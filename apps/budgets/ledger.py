"""The ledger and its counters, which only ever change together."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F

from apps.budgets import periods
from apps.budgets.amounts import Amount
from apps.budgets.models import Alert, Counter, LedgerEntry
from apps.common.database.prepared import run_prepared
from apps.common.tenancy import current_tenant
from apps.jobs.outbox import JobKind, Queue

KEPT_MONTHS = 13

# With the job that settles it, should its holder die.
_HOLD = """
    WITH lapse AS (
        INSERT INTO jobs_job (tenant_id, kind, queue, payload, due_at, ordering_key, attempts, error)
        VALUES (%(tenant)s, %(kind)s, %(queue)s, jsonb_build_object('hold_id', %(id)s),
            statement_timestamp() + %(after)s, '', 0, '')
        RETURNING id
    )
    INSERT INTO budgets_reservation (id, day, feature, tokens, usd, job_id)
    SELECT %(id)s, %(day)s, %(feature)s, %(tokens)s, %(usd)s, id FROM lapse
"""

# Only one transaction can delete the reservation, and all the rest follows from the deleted row.
_ENTER = """
    WITH released AS (
        DELETE FROM budgets_reservation WHERE id = %(id)s RETURNING id, day, feature, job_id
    ), cancelled AS (
        DELETE FROM jobs_job WHERE id = (SELECT job_id FROM released)
    ), entered AS (
        INSERT INTO budgets_ledgerentry (id, day, feature, tokens, usd, estimated, trace_id)
        SELECT id, day, feature, %(tokens)s, %(usd)s, %(estimated)s, %(trace_id)s FROM released
        RETURNING day, feature, tokens, usd
    )
    INSERT INTO budgets_counter AS counter (day, feature, tokens, usd)
    SELECT day, feature, tokens, coalesce(usd, 0) FROM entered
    ON CONFLICT (day, feature)
    DO UPDATE SET tokens = counter.tokens + excluded.tokens, usd = counter.usd + excluded.usd
    RETURNING true
"""

_DIFFERENCES = """
    SELECT day, feature, sum(tokens), coalesce(sum(usd), 0)
    FROM (
        SELECT day, feature, tokens, usd FROM budgets_counter
        UNION ALL
        SELECT day, feature, -tokens, -usd FROM budgets_ledgerentry
    ) AS signed
    GROUP BY day, feature
    HAVING sum(tokens) <> 0 OR sum(usd) <> 0
    ORDER BY day, feature
"""


@dataclass(frozen=True)
class Difference:
    """By how much a counter exceeds the ledger."""

    day: date
    feature: str
    tokens: Decimal
    usd: Decimal


def hold(hold_id: UUID, most: Amount, day: date, feature: str, *, lapse: JobKind, after: timedelta) -> None:
    job: dict[str, Any] = {
        "tenant": current_tenant().id,
        "kind": lapse.name,
        "queue": str(lapse.queue),
        "after": after,
    }
    held: dict[str, Any] = {
        "id": hold_id,
        "day": day,
        "feature": str(feature),
        "tokens": most.tokens,
        "usd": most.usd,
    }
    run_prepared(_HOLD, job | held)


def enter(hold_id: UUID, spent: Amount, *, trace_id: UUID | None, estimated: bool) -> bool:
    """Turn a reservation into an entry, and say whether it was still there."""
    entry = {"id": hold_id, "trace_id": trace_id, "estimated": estimated}
    return bool(run_prepared(_ENTER, entry | {"tokens": spent.tokens, "usd": spent.usd}))


def correct(hold_id: UUID, spent: Amount, *, trace_id: UUID, estimated: bool) -> bool:
    """Replace the estimate of a call that was given up for lost, and say whether there was one."""
    lapsed = LedgerEntry.objects.filter(id=hold_id, trace_id=None)
    entry = lapsed.select_for_update().first()
    if entry is None:
        return False
    lapsed.update(tokens=spent.tokens, usd=spent.usd, estimated=estimated, trace_id=trace_id)
    Counter.objects.filter(day=entry.day, feature=entry.feature).update(
        tokens=F("tokens") + (spent.tokens - entry.tokens),
        usd=F("usd") + ((spent.usd or 0) - (entry.usd or 0)),
    )
    return True


def reconcile() -> list[Difference]:
    """Where the current tenant's counters and ledger disagree. It is safe while calls are under way."""
    with connection.cursor() as cursor:
        cursor.execute(_DIFFERENCES)
        return [Difference(*row) for row in cursor.fetchall()]


@transaction.atomic
def drop_old_months() -> None:
    now = periods.today()
    year, month = divmod(now.year * 12 + now.month - 1 - KEPT_MONTHS, 12)
    oldest = date(year, month + 1, 1)
    LedgerEntry.objects.filter(day__lt=oldest).delete()
    Counter.objects.filter(day__lt=oldest).delete()
    Alert.objects.filter(first_day__lt=oldest).delete()


PRUNE = JobKind("budgets.prune", Queue.INDEXING, drop_old_months)
