from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema, Status

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.common.rest.shapes import Body
from apps.sources import approved
from apps.sources.api.documents import READ
from apps.sources.models import ApprovedAnswer
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires

router = Router(tags=["Knowledge"])
WRITE = Requires(Permission.WRITE_ANSWERS)


class AnswerIn(Body):
    question: str
    answer: str = Field(description="Plain text or Markdown. It is sent whole, in these words.")
    scopes: list[str] = []


class AnswerChanges(Body):
    question: str | None = None
    answer: str | None = None
    scopes: list[str] | None = None


class AnswerOut(Schema):
    id: UUID
    question: str
    answer: str
    scopes: list[str]
    status: ApprovedAnswer.Status
    document_id: UUID = Field(description="What a citation of it names.")
    conversation_id: UUID | None
    updated_at: datetime


@router.post("/approved-answers", auth=WRITE, response={201: AnswerOut})
def write_answer(request: ApiRequest, body: AnswerIn) -> Status[ApprovedAnswer]:
    """It takes precedence over the other sources from the next turn."""
    return Status(201, approved.write_answer(**body.model_dump(), actor=request.auth))


@router.get("/approved-answers", auth=READ, response=list[AnswerOut])
@paged
def list_answers(
    request: ApiRequest, status: ApprovedAnswer.Status | None = None
) -> QuerySet[ApprovedAnswer]:
    visible = approved.visible_answers(request.auth)
    return visible.filter(status=status) if status else visible


@router.get("/approved-answers/{answer_id}", auth=READ, response=AnswerOut)
def get_answer(request: ApiRequest, answer_id: str) -> ApprovedAnswer:
    return find(approved.visible_answers(request.auth), answer_id)


@router.patch("/approved-answers/{answer_id}", auth=WRITE, response=AnswerOut)
def change_answer(request: ApiRequest, answer_id: str, body: AnswerChanges) -> ApprovedAnswer:
    return approved.change_answer(get_answer(request, answer_id), **body.model_dump(), actor=request.auth)


@router.post("/approved-answers/{answer_id}/approve", auth=WRITE, response=AnswerOut)
def approve_answer(request: ApiRequest, answer_id: str) -> ApprovedAnswer:
    """Ends the review of one that was made from a conversation."""
    return approved.change_answer(get_answer(request, answer_id), approve=True, actor=request.auth)


@router.delete("/approved-answers/{answer_id}", auth=WRITE, response={204: None})
def delete_answer(request: ApiRequest, answer_id: str) -> Status[None]:
    approved.delete_answer(get_answer(request, answer_id), actor=request.auth)
    return Status(204, None)
