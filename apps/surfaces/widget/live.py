"""From a worker to the visitor's open sockets, on whichever web process holds them.

They are only told that something changed, and then ask. So a repeat shows nothing twice, and a visitor
whose identity has expired is shown nothing.
"""

from contextlib import suppress
from functools import partial
from uuid import UUID

from django.conf import settings
from django.db import transaction
from redis import RedisError

from apps.common.broker import broker
from apps.common.sockets import publish
from apps.common.tenancy import tenant_key
from apps.conversations.listeners import HandoffChange
from apps.conversations.models import Conversation, Handoff, Message, Turn
from apps.conversations.surfaces import Sender
from apps.surfaces.kinds import WIDGET
from apps.tenants.access import Actor

_CHANGED = {"type": "conversation.changed"}


def group_of(conversation_id: UUID) -> str:
    return tenant_key("widget", conversation_id.hex)


def stage_of(conversation_id: UUID) -> str:
    """For a widget that polls: the stage that the running turn last reported."""
    try:
        stage = broker().get(_stage_key(conversation_id))
    except RedisError:
        return ""
    return stage.decode() if isinstance(stage, bytes) else ""


def on_message(message: Message) -> None:
    """For the visitor's other tabs and devices. A reply has a delivery of its own, which is retried."""
    if message.role == Message.Role.USER and message.conversation.surface == WIDGET:
        with suppress(RedisError):
            broker().delete(_stage_key(message.conversation_id))
        _hint_on_commit(message.conversation)


def on_turn(turn: Turn) -> None:
    if turn.reply is None and turn.reason != Turn.SUPERSEDED:
        _hint_on_commit(turn.conversation)


def on_handoff(handoff: Handoff, change: HandoffChange, actor: Actor | None) -> None:
    if actor and change != HandoffChange.ASSIGNED:
        _hint_on_commit(handoff.conversation)


def _hint_on_commit(conversation: Conversation) -> None:
    if conversation.surface == WIDGET:
        transaction.on_commit(partial(_hint, group_of(conversation.id)))


def _hint(group: str) -> None:
    with suppress(RedisError, OSError):  # The widget also asks now and then.
        publish(group, _CHANGED)


def _send(message: Message) -> None:
    publish(group_of(message.conversation_id), _CHANGED)


def _show_progress(conversation: Conversation, stage: str) -> None:
    broker().set(_stage_key(conversation.id), stage, ex=settings.TENET_TURN_SECONDS)
    publish(group_of(conversation.id), {"type": "turn.progress", "stage": stage})


def _stage_key(conversation_id: UUID) -> str:
    return tenant_key("widget-stage", conversation_id.hex)


SENDER = Sender(_send, _show_progress)
