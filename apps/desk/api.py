from datetime import date, datetime
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema, Status

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.common.rest.shapes import Body
from apps.conversations.api import get_conversation
from apps.conversations.shapes import ReplyIn, StaffOut
from apps.desk import alerts, by_email, hours
from apps.desk.models import AlertPreference, BusinessHours, Note
from apps.desk.notes import add_note
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires
from apps.tenants.users import visible_members

router = Router(tags=["Desk"])
READ = Requires(Permission.READ_CONVERSATIONS)
WORK = Requires(Permission.WORK_HANDOFFS)
MANAGE = Requires(Permission.MANAGE_TENANT)


class NoteOut(Schema):
    id: UUID
    author: StaffOut | None
    text: str
    created_at: datetime


class ReplyEmailIn(Body):
    email: str


class ReplyEmailOut(Schema):
    email: str | None = Field(description="Where staff's replies to the open handoff are also sent.")
    may_leave: bool = Field(description="Whether the customer may leave an address now, or correct it.")


class BusinessHoursIn(Body):
    time_zone: str = Field(examples=["Europe/Berlin"])
    week: dict[str, list[str]] = Field(examples=[{"monday": ["09:00-12:30", "13:30-17:00"]}])
    closed_dates: list[date] = []


class BusinessHoursOut(Schema):
    time_zone: str | None = Field(None, description="Null if no hours are set, which means always open.")
    week: dict[str, list[str]] = {}
    closed_dates: list[date] = []
    is_open: bool
    opens_at: datetime | None


class MemberAlerts(Body):
    email: AlertPreference.Email


@router.get("/conversations/{conversation_id}/notes", auth=READ, response=list[NoteOut])
@paged
def list_notes(request: ApiRequest, conversation_id: str) -> QuerySet[Note]:
    return get_conversation(request, conversation_id).notes.select_related("author")


@router.post("/conversations/{conversation_id}/notes", auth=WORK, response={201: NoteOut})
def post_note(request: ApiRequest, conversation_id: str, body: ReplyIn) -> Status[Note]:
    """A private note. It reaches no customer, model or list of messages."""
    conversation = get_conversation(request, conversation_id)
    return Status(201, add_note(conversation, **body.model_dump(), actor=request.auth))


@router.get("/conversations/{conversation_id}/reply-email", auth=READ, response=ReplyEmailOut)
def get_reply_email(request: ApiRequest, conversation_id: str) -> ReplyEmailOut:
    conversation = get_conversation(request, conversation_id)
    return ReplyEmailOut(
        email=by_email.left_email(conversation) or None, may_leave=by_email.may_leave_email(conversation)
    )


@router.put(
    "/conversations/{conversation_id}/reply-email", auth=Requires(Permission.ASK), response=ReplyEmailOut
)
def leave_email(request: ApiRequest, conversation_id: str, body: ReplyEmailIn) -> ReplyEmailOut:
    """For a customer who waits outside business hours. It identifies nobody."""
    by_email.leave_email(get_conversation(request, conversation_id), body.email, actor=request.auth)
    return get_reply_email(request, conversation_id)


@router.delete("/conversations/{conversation_id}/reply-email", auth=WORK, response={204: None})
def stop_emailing(request: ApiRequest, conversation_id: str) -> Status[None]:
    by_email.stop_emailing(get_conversation(request, conversation_id), actor=request.auth)
    return Status(204, None)


@router.get("/business-hours", auth=READ, response=BusinessHoursOut)
def get_business_hours(request: ApiRequest) -> BusinessHoursOut:
    stored = BusinessHours.objects.first()
    return BusinessHoursOut.model_validate((vars(stored) if stored else {}) | vars(hours.availability()))


@router.put("/business-hours", auth=MANAGE, response=BusinessHoursOut)
def set_business_hours(request: ApiRequest, body: BusinessHoursIn) -> BusinessHoursOut:
    """A weekday that is left out is closed. A span such as `22:00-06:00` runs into the next day."""
    hours.set_hours(**body.model_dump(), actor=request.auth)
    return get_business_hours(request)


@router.delete("/business-hours", auth=MANAGE, response={204: None})
def clear_business_hours(request: ApiRequest) -> Status[None]:
    hours.clear_hours(actor=request.auth)
    return Status(204, None)


@router.get("/members/{member_id}/alerts", auth=MANAGE, response=MemberAlerts)
def get_member_alerts(request: ApiRequest, member_id: str) -> MemberAlerts:
    return MemberAlerts(email=alerts.preference_of(find(visible_members(request.auth), member_id).user_id))


@router.put("/members/{member_id}/alerts", auth=MANAGE, response=MemberAlerts)
def set_member_alerts(request: ApiRequest, member_id: str, body: MemberAlerts) -> MemberAlerts:
    """Which handoffs the member is emailed about."""
    alerts.set_preference(find(visible_members(request.auth), member_id).user, body.email, actor=request.auth)
    return body
