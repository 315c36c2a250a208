"""One visitor at one widget. Nothing is stored until they write."""

import uuid
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core import signing
from django.db import transaction

from apps.common.database.connections import lock_until_commit
from apps.common.lookup import find
from apps.common.markup import plain
from apps.common.rates import count_against_rate
from apps.common.tenancy import tenant_key
from apps.conversations.inbound import post_message, start_conversation
from apps.conversations.models import Conversation, Message, Turn
from apps.surfaces.kinds import WIDGET
from apps.surfaces.models import Surface
from apps.tenants.access import VISITOR, Permission, authorize

TOKEN_LIFETIME = timedelta(days=90)
_TOO_FAST = "You are sending messages too quickly: the limit is {} a minute. Please wait a moment."


@dataclass(frozen=True)
class Visit:
    widget_id: uuid.UUID
    conversation_id: uuid.UUID

    @classmethod
    def resume(cls, widget_id: uuid.UUID, token: str) -> "Visit":
        """The token's visit, or a new one if it is missing, expired or not this widget's."""
        try:
            conversation_id = uuid.UUID(_signer(widget_id).unsign(token, max_age=TOKEN_LIFETIME))
        except signing.BadSignature:
            conversation_id = uuid.uuid4()
        visit = cls(widget_id, conversation_id)
        visit._admit()
        return visit

    @property
    def token(self) -> str:
        return _signer(self.widget_id).sign(self.conversation_id.hex)

    def say(self, text: str, *, client_id: str, address: str) -> None:
        self._admit()
        for key, limit in [
            (tenant_key("visitor", self.conversation_id), settings.TENET_VISITOR_MESSAGES_PER_MINUTE),
            (tenant_key("address", address), settings.TENET_ADDRESS_MESSAGES_PER_MINUTE),
            (tenant_key("widgets"), settings.TENET_WIDGET_MESSAGES_PER_MINUTE),
        ]:
            count_against_rate(key, per_minute=limit, refusal=_TOO_FAST.format(limit))
        with transaction.atomic():
            lock_until_commit(tenant_key("visit", self.conversation_id))  # Two tabs may start at once.
            conversation = Conversation.objects.filter(id=self.conversation_id).first() or start_conversation(
                WIDGET, surface_id=self.widget_id, conversation_id=self.conversation_id, actor=VISITOR
            )
            post_message(conversation, text, client_id=client_id, actor=VISITOR)

    def news(self, *, after: int) -> dict[str, Any]:
        self._admit()
        # Read first: if the turn ends in between, its reply is among the messages and a nudge follows.
        working = Turn.objects.filter(conversation=self.conversation_id, result="").exists()
        messages = Message.objects.filter(conversation=self.conversation_id, position__gt=after)
        return {
            "messages": [_shown(message) for message in messages.select_related("author")],
            "working": working,
        }

    def _admit(self) -> None:
        authorize(VISITOR, Permission.ASK)
        find(Surface.objects.filter(kind=WIDGET, enabled=True), self.widget_id)


def _signer(widget_id: uuid.UUID) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=tenant_key("visitor-token", widget_id))


def _shown(message: Message) -> dict[str, Any]:
    """A visitor sees no internal id, file path or staff email address."""
    return {
        "position": message.position,
        "role": message.role,
        "text": message.text,
        "client_id": message.client_id if message.role == Message.Role.USER else "",
        "author": message.author.name if message.author else "",
        "citations": [
            {name: cited[name] for name in ("number", "title", "url", "page")}
            | {"quote": plain(cited["quote"])}
            for cited in message.citations
        ],
    }
