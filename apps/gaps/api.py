from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema, Status

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.common.rest.shapes import Body
from apps.conversations.shapes import TurnOut
from apps.gaps import closing
from apps.gaps.models import Gap
from apps.gaps.wordings import Wording, wordings_of
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires

router = Router(tags=["Knowledge gaps"])
READ = Requires(Permission.READ_CONVERSATIONS)
WRITE = Requires(Permission.WRITE_ANSWERS)


class GapAnswerIn(Body):
    answer: str
    question: str | None = Field(
        None, description="By default, the commonest wording that is still unanswered."
    )


class GapOut(Schema):
    id: UUID
    question: str
    scopes: list[str]
    status: Gap.Status
    volume: int = Field(description="The conversations in which it was asked.")
    answer_id: UUID | None
    last_asked_at: datetime


class WordingOut(Schema):
    text: str
    times: int
    turn_id: UUID = Field(validation_alias="first.turn_id", description="The first time that it was asked.")
    retry: TurnOut | None = Field(validation_alias="first.retry")


class WholeGapOut(GapOut):
    wordings: list[WordingOut]

    @staticmethod
    def resolve_wordings(gap: Gap) -> list[Wording]:
        return wordings_of(gap)


@router.get("/gaps", auth=READ, response=list[GapOut])
@paged
def list_gaps(request: ApiRequest, status: Gap.Status | None = None) -> QuerySet[Gap]:
    """The most asked first."""
    gaps = closing.visible_gaps(request.auth)
    return gaps.filter(status=status) if status else gaps


@router.get("/gaps/{gap_id}", auth=READ, response=WholeGapOut)
def get_gap(request: ApiRequest, gap_id: str) -> Gap:
    return find(closing.visible_gaps(request.auth), gap_id)


@router.post("/gaps/{gap_id}/answer", auth=WRITE, response={202: GapOut})
def answer_gap(request: ApiRequest, gap_id: str, body: GapAnswerIn) -> Status[Gap]:
    """Writes an approved answer and retries the gap, which then becomes `fixed` or `open`."""
    return Status(202, closing.answer_gap(get_gap(request, gap_id), **body.model_dump(), actor=request.auth))


@router.post("/gaps/{gap_id}/retry", auth=WRITE, response={202: GapOut})
def retry_gap(request: ApiRequest, gap_id: str) -> Status[Gap]:
    return Status(202, closing.retry_gap(get_gap(request, gap_id), actor=request.auth))


@router.post("/gaps/{gap_id}/dismiss", auth=WRITE, response=GapOut)
def dismiss_gap(request: ApiRequest, gap_id: str) -> Gap:
    return closing.dismiss_gap(get_gap(request, gap_id), actor=request.auth)
