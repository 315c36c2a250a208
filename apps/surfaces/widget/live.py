"""From a worker to the visitor's open sockets, on whichever web process holds them."""

from uuid import UUID

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer

from apps.common.tenancy import tenant_key
from apps.conversations.models import Conversation, Message
from apps.conversations.surfaces import Sender


def group_of(conversation_id: UUID) -> str:
    return tenant_key("widget", conversation_id.hex)


def announce_change(conversation_id: UUID) -> None:
    """Sockets then read what is new from the database, so a repeat shows nothing twice."""
    _publish(conversation_id, {"type": "conversation.changed"})


def _send(message: Message) -> None:
    announce_change(message.conversation_id)


def _show_progress(conversation: Conversation, stage: str) -> None:
    _publish(conversation.id, {"type": "turn.progress", "stage": stage})


def _publish(conversation_id: UUID, event: dict[str, str]) -> None:
    if layer := get_channel_layer():
        async_to_sync(layer.group_send)(group_of(conversation_id), event)


SENDER = Sender(_send, _show_progress)
