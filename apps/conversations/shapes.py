"""Conversations as REST and the CLI show them."""

from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Field, Schema

from apps.common.rest.shapes import Body
from apps.conversations.models import Conversation, Handoff, Message, Turn
from apps.sources.api.search import InContext


class AskIn(InContext):
    question: str


class CustomerIn(Body):
    external_id: str = Field(default="", description="Your id for this customer. Your key vouches for it.")
    name: str = ""
    email: str = ""


class ConversationIn(Body):
    customer: CustomerIn = CustomerIn()
    scopes: list[str] = []


class ReplyIn(Body):
    text: str
    client_id: str = Field("", description="A repeat of it is the same message.")


class MessageIn(ReplyIn):
    wait: bool = Field(True, description="If false, the reply is 202 at once, with no `result` yet.")


class CustomerOut(Schema):
    id: UUID
    external_id: str
    name: str
    email: str


class ConversationOut(Schema):
    id: UUID
    customer: CustomerOut
    surface: str
    scopes: list[str]
    mode: Conversation.Mode
    subject: str
    created_at: datetime
    updated_at: datetime


class CitationOut(Schema):
    number: int
    document_id: UUID
    external_id: str
    title: str
    url: str | None
    page: int | None
    quote: str = Field(description="Exactly as the document's text has it.")


class MessageOut(Schema):
    id: UUID
    role: Message.Role
    text: str
    citations: list[CitationOut]
    created_at: datetime


class TurnOut(Schema):
    id: UUID
    conversation_id: UUID
    message_id: UUID
    result: Turn.Result | None = Field(description="Null while the turn is running.")
    reason: str | None = Field(description="Why it was handed off or silent.")
    text: str
    citations: list[CitationOut]
    handoff_id: UUID | None

    @staticmethod
    def resolve_result(turn: Turn) -> str | None:
        return turn.result or None

    @staticmethod
    def resolve_reason(turn: Turn) -> str | None:
        return turn.reason or None

    @staticmethod
    def resolve_text(turn: Turn) -> str:
        return turn.reply.text if turn.reply else ""

    @staticmethod
    def resolve_citations(turn: Turn) -> Any:
        return turn.reply.citations if turn.reply else []


class HandoffOut(Schema):
    id: UUID
    conversation_id: UUID
    reason: Handoff.Reason
    question: str
    status: Handoff.Status
    created_at: datetime
    closed_at: datetime | None
