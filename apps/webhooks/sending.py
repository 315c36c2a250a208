"""Sends pending deliveries, one at a time for each endpoint.

A backlog is rows in the tenant's own table. The shared outbox holds only a job or two for each endpoint,
so an endpoint that is slow or down cannot crowd out customers' replies.
"""

import json
import threading
import time
from collections.abc import Iterable
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Min, QuerySet
from django.utils import timezone

from apps.common.database.connections import release_connection
from apps.common.tenancy import current_tenant
from apps.jobs.models import Job
from apps.jobs.outbox import JobKind, Queue
from apps.secrets.references import SecretUnavailable, resolve
from apps.tenants.models import Event
from apps.webhooks.catalogue import choices_that_cover
from apps.webhooks.models import Delivery, Webhook
from apps.webhooks.values import Answer

# The schedule that Standard Webhooks suggests: ten attempts in a little over three days.
WAITS = (
    timedelta(seconds=5),
    *(timedelta(minutes=minutes) for minutes in (5, 30)),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
)
AT_ONCE = 8
"""How many of a worker's threads may wait on endpoints. The rest stay free for turns and replies."""

_GONE = 410
_ATTEMPTS_KEPT = 20
_WAIT_FOR_A_THREAD = timedelta(seconds=2)
_threads = threading.BoundedSemaphore(AT_ONCE)


def on_event(event: Event) -> None:
    chosen = Webhook.objects.filter(enabled=True, events__overlap=choices_that_cover(event.name))
    promise(chosen, event.name, event.summary, event.data, event_id=event.id)


def promise(
    webhooks: Iterable[Webhook],
    name: str,
    summary: str,
    data: dict[str, Any],
    *,
    event_id: int | None = None,
    retries: int = len(WAITS),
) -> list[Delivery]:
    payload = {
        "type": name,
        "timestamp": timezone.now().isoformat(),
        "tenant": current_tenant().slug,
        "event_id": event_id,
        "summary": summary,
        "data": data,
    }
    deliveries = Delivery.objects.bulk_create(
        Delivery(webhook=webhook, event=name, payload=payload, retries_left=retries) for webhook in webhooks
    )
    for delivery in deliveries:
        nudge(delivery.webhook_id)
    return deliveries


@transaction.atomic(savepoint=False)
def nudge(webhook_id: UUID | str) -> None:
    """See that a job will look at the endpoint after this transaction. It waits for no lock."""
    # Locking a waiting job keeps it from starting before the caller's delivery is there for it to see.
    if not _waiting(SEND, webhook_id).select_for_update(skip_locked=True).values("id")[:1]:
        SEND.enqueue({"webhook_id": str(webhook_id)}, ordering_key=f"webhook.{webhook_id}")


def _waiting(kind: JobKind, webhook_id: UUID | str) -> QuerySet[Job]:
    waiting = Job.objects.filter(queue=kind.queue, tenant=current_tenant().id, dead_at=None, lease=None)
    return waiting.filter(kind=kind.name, payload__webhook_id=str(webhook_id))


def _send_next(webhook_id: str) -> None:
    pending = Delivery.objects.filter(
        webhook=UUID(webhook_id), webhook__enabled=True, status=Delivery.Status.PENDING
    )
    due = pending.filter(next_attempt_at__lte=timezone.now()).order_by("next_attempt_at")
    if delivery := due.select_related("webhook").first():
        if not _threads.acquire(blocking=False):
            _set_alarm(webhook_id, _WAIT_FOR_A_THREAD)
            return
        try:
            _attempt(delivery)
        finally:
            _threads.release()
    soonest = pending.aggregate(soonest=Min("next_attempt_at"))["soonest"]
    if soonest is None:
        _waiting(ALARM, webhook_id).delete()
    elif (wait := soonest - timezone.now()) > timedelta():
        _set_alarm(webhook_id, wait)
    else:
        nudge(webhook_id)


@transaction.atomic
def _set_alarm(webhook_id: str, wait: timedelta) -> None:
    """It has no ordering key, or new events would queue behind a retry that is hours away."""
    _waiting(ALARM, webhook_id).delete()
    ALARM.enqueue({"webhook_id": webhook_id}, delay=wait)


def _attempt(delivery: Delivery) -> None:
    from apps.webhooks.posting import post  # Its HTTP library would slow the start of every command.

    webhook, began, clock = delivery.webhook, timezone.now(), time.monotonic()
    overlapping = webhook.previous_secret_until and webhook.previous_secret_until > began
    try:
        keys = [resolve(webhook.secret), *([resolve(webhook.previous_secret)] if overlapping else [])]
    except SecretUnavailable as error:
        answer = Answer(error=str(error))
    else:
        release_connection()
        answer = post(webhook.url, str(delivery.id), json.dumps(delivery.payload).encode(), keys)
    attempt = {
        "at": began.isoformat(),
        "ms": round((time.monotonic() - clock) * 1000),
        "status": answer.status,
        "error": answer.error,
        "response": answer.response,
    }
    _record(delivery, answer, attempt)


@transaction.atomic
def _record(delivery: Delivery, answer: Answer, attempt: dict[str, Any]) -> None:
    status, next_attempt_at, retries_left = Delivery.Status.DELIVERED, None, delivery.retries_left
    if answer.error and retries_left and answer.status != _GONE:
        asked = min(timedelta(seconds=answer.retry_after), WAITS[-1])
        status, next_attempt_at = Delivery.Status.PENDING, timezone.now() + max(WAITS[-retries_left], asked)
        retries_left -= 1
    elif answer.error:
        status = Delivery.Status.FAILED
    # Its address may have been changed while the old one was answering.
    endpoint = Webhook.objects.filter(id=delivery.webhook_id, url=delivery.webhook.url)
    endpoint.update(error=answer.error, **{"enabled": False} if answer.status == _GONE else {})
    Delivery.objects.filter(id=delivery.id).update(
        status=status,
        next_attempt_at=next_attempt_at,
        retries_left=retries_left,
        attempts=[*delivery.attempts, attempt][-_ATTEMPTS_KEPT:],
    )


SEND = JobKind("webhook.send", Queue.SENDS, _send_next)
ALARM = JobKind("webhook.alarm", Queue.SENDS, nudge)
