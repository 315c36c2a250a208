"""Every write to a platform is a row first, and goes out in order within its conversation."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from apps.conversations.models import Conversation, Message
from apps.conversations.surfaces import note_delivery
from apps.jobs.models import Job
from apps.jobs.outbox import GiveUp, JobKind, Postponed, Queue
from apps.surfaces.bridge import health
from apps.surfaces.bridge.adapter import Adapter
from apps.surfaces.bridge.failures import AccessDenied, Rejected, Unreachable
from apps.surfaces.bridge.patience import persisting, wait_until_connected
from apps.surfaces.bridge.registry import adapter_for
from apps.surfaces.bridge.values import Json, Outgoing, Place
from apps.surfaces.models import Send, Surface, Thread
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize

logger = logging.getLogger(__name__)

MAX_UNANSWERED = 15
"""Each such attempt may have arrived, so they are few. They span about five minutes."""


def deliver(message: Message) -> None:
    """The sender of every platform's kind."""
    thread = Thread.objects.select_related("surface").filter(conversation=message.conversation_id).first()
    if thread is None:
        note_delivery(message, "Its surface has been deleted.")
        return
    bodies = adapter_for(thread.surface).bodies_for(message, thread)
    with transaction.atomic():
        if not Send.objects.filter(message=message).exists():
            promise(thread.surface, Place(**thread.place), bodies, message.conversation, message)


def promise(
    surface: Surface,
    place: Place,
    bodies: Sequence[Json],
    conversation: Conversation | None = None,
    message: Message | None = None,
) -> None:
    """Call it in the transaction of the change."""
    for part, body in enumerate(bodies):
        _enqueue(
            surface.sends.create(
                place=asdict(place), body=body, conversation=conversation, message=message, part=part
            )
        )


def order_of(surface: Surface, conversation_id: object) -> str:
    return health.ordering_key(surface, "out", conversation_id)


def failed_sends(surface: Surface, actor: Actor) -> QuerySet[Send]:
    authorize(actor, Permission.MANAGE_TENANT)
    return surface.sends.filter(status=Send.Status.FAILED).order_by("-created_at")


@transaction.atomic
def retry_failed_sends(surface: Surface, *, actor: Actor) -> int:
    failed = _settle(surface, "surface.sends_retried", actor)
    for send in failed:
        _restart(send)
        _enqueue(send)
    return len(failed)


@transaction.atomic
def discard_failed_sends(surface: Surface, *, actor: Actor) -> int:
    """The desk goes on showing their messages as not delivered."""
    failed = _settle(surface, "surface.sends_discarded", actor)
    return Send.objects.filter(id__in=[send.id for send in failed]).update(
        status=Send.Status.DISCARDED, body={}
    )


def _settle(surface: Surface, action: str, actor: Actor) -> list[Send]:
    """The failed sends, oldest first, with their dead letters removed."""
    failed = list(failed_sends(surface, actor).reverse().select_for_update())
    ids = [str(send.id) for send in failed]
    Job.objects.filter(kind=SEND.name, dead_at__isnull=False, payload__send_id__in=ids).delete()
    audit.record(action, surface, actor=actor, count=len(failed))
    return failed


def _enqueue(send: Send) -> None:
    order = order_of(send.surface, send.conversation_id or send.id)
    SEND.enqueue({"send_id": str(send.id)}, ordering_key=order)


def _restart(send: Send) -> None:
    send.status, send.unanswered, send.tried_since = Send.Status.WAITING, 0, timezone.now()
    send.save(update_fields=["status", "unanswered", "tried_since"])


def _send(send_id: str) -> None:
    unsent = Send.objects.filter(id=send_id, status__in=[Send.Status.WAITING, Send.Status.FAILED])
    if (send := unsent.select_related("surface").first()) is None:
        return
    if send.status == Send.Status.FAILED:  # Its dead letter was replayed.
        _restart(send)
    adapter = adapter_for(send.surface)
    try:
        with persisting(adapter, since=send.tried_since):
            _check_wanted(send)
            wait_until_connected(adapter)
            _attempt(adapter, send)
    except GiveUp as error:
        unsent.update(error=str(error))
        raise
    _finish(send)


def _check_wanted(send: Send) -> None:
    if not send.surface.enabled:
        raise Rejected("The surface is turned off.")
    if send.message_id and send.part:
        earlier = Send.objects.filter(message=send.message_id, part__lt=send.part)
        if earlier.exclude(status=Send.Status.SENT).exists():
            raise Rejected("An earlier part of this reply was not delivered.")


def _attempt(adapter: Adapter[Any], send: Send) -> None:
    row = Send.objects.filter(id=send.id)
    row.update(may_have_arrived=True)  # Beforehand, in case this worker is killed.
    try:
        adapter.send(Outgoing(send.nonce, Place(**send.place), send.body, send.may_have_arrived))
    except (Postponed, AccessDenied, Rejected):
        row.update(may_have_arrived=send.may_have_arrived)
        raise
    except Unreachable as error:
        row.update(unanswered=F("unanswered") + 1, error=adapter.explain(error))
        if send.unanswered + 1 >= MAX_UNANSWERED:
            raise Rejected(f"It was tried {MAX_UNANSWERED} times. {error}") from None
        raise
    if send.may_have_arrived:
        logger.warning("Send %s was retried, though an earlier attempt may have arrived.", send.id)


@transaction.atomic
def _finish(send: Send) -> None:
    """The conversation has the words, so the row keeps none."""
    Send.objects.filter(id=send.id).update(status=Send.Status.SENT, body={}, error="")
    if send.error and send.message:
        rest = Send.objects.filter(message=send.message, status=Send.Status.FAILED)
        note_delivery(send.message, rest.values_list("error", flat=True).first() or "")
    health.note_time(send.surface, "sent_at")


def _give_up(send_id: str) -> None:
    if send := Send.objects.filter(id=send_id, status=Send.Status.WAITING).first():
        send.status, send.error = Send.Status.FAILED, send.error or "Sending failed; see the worker's log."
        send.save(update_fields=["status", "error"])
        if send.message and not send.message.delivery_error:
            note_delivery(send.message, send.error)


SEND = JobKind("surface.send", Queue.SENDS, _send, on_dead=_give_up)
