"""What a surface fills in so that replies reach its customers. The turn knows no platform."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from django.db import transaction

from apps.common.telemetry import names
from apps.common.telemetry.spans import note
from apps.conversations.listeners import delivery_listeners
from apps.conversations.models import Conversation, Message
from apps.jobs.outbox import JobKind, Queue

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sender:
    send: Callable[[Message], None]
    """May be called twice for one message."""
    show_progress: Callable[[Conversation, str], None]
    """Gets a stage's name, never any of the draft."""


SENDERS: dict[str, Sender] = {}
"""By surface kind. Callers of a surface with no sender, such as REST, read the messages themselves."""


def request_delivery(message: Message) -> None:
    if message.conversation.surface in SENDERS:
        DELIVER.enqueue({"message_id": str(message.id)}, ordering_key=str(message.conversation_id))


@transaction.atomic
def note_delivery(message: Message, error: str) -> None:
    """Tell staff why the customer did not get it, or with no error, that they now have."""
    message.delivery_error = error
    message.save(update_fields=["delivery_error"])
    for listener in delivery_listeners:
        listener(message)


def show_progress(conversation: Conversation, stage: str) -> None:
    try:
        if sender := SENDERS.get(conversation.surface):
            sender.show_progress(conversation, stage)
    except Exception as error:  # A lost hint must not cost the answer.
        logger.warning("Progress was not shown: %s", error)


def _deliver(message_id: str) -> None:
    if message := Message.objects.select_related("conversation").filter(id=message_id).first():
        note({names.SURFACE: message.conversation.surface})
        SENDERS[message.conversation.surface].send(message)


DELIVER = JobKind("message.deliver", Queue.SENDS, _deliver, max_attempts=12)
