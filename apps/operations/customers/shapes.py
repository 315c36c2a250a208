"""The export's format, and an erasure's receipt. Later releases may add fields to either."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from ninja import Field, Schema

from apps.conversations.models import Draft, Handoff, Message
from apps.conversations.shapes import CitationOut
from apps.memory.models import Memory
from apps.operations.models import Erasure
from apps.outcomes.models import Status
from apps.tools.models import Run, Step


class ExportedCustomer(Schema):
    id: UUID
    external_id: str
    name: str
    email: str
    created_at: datetime


class ExportedUtterance(Schema):
    role: str
    text: str


class ExportedMessage(Schema):
    id: UUID
    role: Message.Role
    text: str
    attachments: list[str] = Field(description="Their names. Tenet keeps no more of them.")
    citations: list[CitationOut]
    result: str | None = Field(None, alias="turn.result", description="What became of a customer's message.")
    helpful: bool | None = Field(None, alias="thumb.helpful", description="The thumb that they gave a reply.")
    emailed_to: str | None = Field(None, alias="emailed.address")
    created_at: datetime


class ExportedDraft(Schema):
    text: str
    status: Draft.Status
    created_at: datetime


class ExportedHandoff(Schema):
    reason: Handoff.Reason
    status: Handoff.Status
    question: str
    reply_email: str | None = Field(None, alias="reply_address.address")
    drafts: list[ExportedDraft]
    created_at: datetime
    closed_at: datetime | None


class ExportedNote(Schema):
    text: str
    created_at: datetime


class ExportedOutcome(Schema):
    status: Status
    resolution: str
    lead: str
    rating: int | None
    comment: str


class ExportedTicket(Schema):
    help_desk: str = Field(alias="surface.kind")
    id: str = Field(alias="remote_id")


class ExportedConversation(Schema):
    id: UUID
    customer_id: UUID
    surface: str
    is_group: bool = Field(description="In a group chat, each person has a conversation of their own.")
    language: str
    scopes: list[str]
    supplied_history: list[ExportedUtterance]
    messages: list[ExportedMessage]
    handoffs: list[ExportedHandoff]
    notes: list[ExportedNote] = Field(description="What staff wrote for each other.")
    outcome: ExportedOutcome | None = None
    tickets: list[ExportedTicket]
    created_at: datetime
    updated_at: datetime


class ExportedMemory(Schema):
    kind: Memory.Kind
    text: str
    conversation_id: UUID
    learnt_at: datetime


class ExportedDecision(Schema):
    kind: str
    status: str
    note: str
    decided_at: datetime | None


class ExportedStep(Schema):
    label: str
    status: Step.Status
    arguments: dict[str, Any]
    text: str
    data: Any
    approvals: list[ExportedDecision]


class ExportedRun(Schema):
    action: str
    status: Run.Status
    input: dict[str, Any]
    conversation_id: UUID | None
    steps: list[ExportedStep]
    created_at: datetime


class ExportedAnswer(Schema):
    question: str
    answer: str


class ExportedCase(Schema):
    name: str
    content: dict[str, Any]


class ExportedCall(Schema):
    id: UUID
    feature: str
    model: str
    messages: list[dict[str, Any]] = Field(description="Only of a call that named them as `metadata.user`.")
    reply: str
    created_at: datetime


class CustomerExport(Schema):
    format: Literal[1] = 1
    tenant: str
    exported_at: datetime
    complete: bool = Field(description="False unless an admin made it: others get only what they may read.")
    customers: list[ExportedCustomer]
    conversations: list[ExportedConversation]
    memories: list[ExportedMemory]
    runs: list[ExportedRun]
    approved_answers: list[ExportedAnswer]
    test_cases: list[ExportedCase]
    model_calls: list[ExportedCall]


class Removed(Schema):
    conversations: int = 0
    messages: int = 0
    memories: int = 0
    runs: int = 0
    approved_answers: int = 0
    test_cases: int = 0
    copies: int = Field(0, description="In the playground, test runs and replays.")
    traces: int = Field(0, description="In the table and in archives.")


class ErasureOut(Schema):
    id: UUID
    status: Literal["running", "finished"]
    error: str | None = Field(description="Why its job last failed. It is tried again.")
    requested_by: str
    customer_ids: list[UUID]
    removed: Removed
    created_at: datetime
    finished_at: datetime | None

    @staticmethod
    def resolve_status(erasure: Erasure) -> str:
        return "finished" if erasure.finished_at else "running"
