"""The only writer of messages. Every change to a conversation first takes its lock."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from django.utils.text import Truncator

from apps.common.database.compiled import Compiled, Given
from apps.common.validation import check_text
from apps.conversations import telemetry
from apps.conversations.listeners import message_listeners, turn_listeners
from apps.conversations.models import Conversation, Handoff, Message, Turn
from apps.conversations.notices import announce_on_commit
from apps.conversations.surfaces import request_delivery

_LOCKED = Compiled(
    lambda: (
        Conversation.objects.select_related("customer")
        .select_for_update(no_key=True, of=["self"])
        .filter(id=Given("id"))
    )
)
_OPEN_HANDOFF = Compiled(lambda: Handoff.objects.filter(conversation=Given("of"), status=Handoff.Status.OPEN))


def lock(conversation_id: UUID) -> Conversation:
    return _LOCKED.find(conversation_id)


def check_message(text: str, client_id: str) -> None:
    check_text(text, "message", limit=settings.TENET_MAX_MESSAGE_CHARACTERS)
    check_text(client_id, "client id", limit=200, required=False)


def earlier_copy(conversation: Conversation, role: Message.Role, client_id: str) -> Message | None:
    return conversation.messages.filter(role=role, client_id=client_id).first() if client_id else None


def append(
    conversation: Conversation,
    role: Message.Role,
    text: str,
    *,
    client_id: str = "",
    citations: Sequence[dict[str, Any]] = (),
    attachments: Sequence[str] = (),
    author_id: UUID | None = None,
) -> Message:
    conversation.message_count += 1
    conversation.updated_at = timezone.now()
    conversation.subject = conversation.subject or Truncator(" ".join(text[:400].split())).chars(120)[:200]
    conversation.save(update_fields=["message_count", "updated_at", "subject"])
    message = conversation.messages.create(
        position=conversation.message_count,
        role=role,
        text=text,
        client_id=client_id,
        citations=list(citations),
        attachments=list(attachments),
        author_id=author_id,
    )
    if role != Message.Role.USER:
        request_delivery(message)
    for listener in () if conversation.is_trial else message_listeners:
        listener(message)
    return message


def finish(turn: Turn, result: Turn.Result, *, reason: str = "", handoff: Handoff | None = None) -> None:
    turn.result, turn.reason, turn.handoff, turn.finished_at = result, reason, handoff, timezone.now()
    turn.save()
    if handoff and handoff.waiting_since is None:
        handoff.waiting_since = turn.created_at
        handoff.save(update_fields=["waiting_since"])
    announce_on_commit(turn.id)
    telemetry.report_result(turn)
    for listener in () if turn.conversation.is_trial else turn_listeners:
        listener(turn)


def open_handoff_of(conversation: Conversation) -> Handoff | None:
    if handoff := _OPEN_HANDOFF.first(of=conversation.id):
        handoff.conversation = conversation
    return handoff
