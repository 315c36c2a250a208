"""Tells open consoles, on whichever web process, that a conversation has changed."""

import logging
from functools import partial
from typing import Any

from django.db import transaction
from redis import RedisError

from apps.common.sockets import publish
from apps.common.tenancy import tenant_key
from apps.conversations.models import Conversation

logger = logging.getLogger(__name__)


def desk_group() -> str:
    return tenant_key("desk")


def show_change(conversation: Conversation) -> None:
    """Pages then fetch what they show, and they also poll, so this may be lost or repeated."""
    event = {"type": "desk.changed", "conversation_id": str(conversation.id), "scopes": conversation.scopes}
    transaction.on_commit(partial(_publish, desk_group(), event))


def _publish(group: str, event: dict[str, Any]) -> None:
    try:
        publish(group, event)
    except (RedisError, OSError) as error:
        logger.warning("The desk was not told of a change: %s", error)
