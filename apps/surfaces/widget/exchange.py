"""One frame from the widget, and its one reply. The socket and plain HTTP only carry them."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from apps.common.errors import Conflict, TenetError
from apps.common.lookup import find
from apps.conversations.language import best_language
from apps.conversations.models import Conversation, Message
from apps.desk.by_email import leave_email
from apps.outcomes.feedback import give_thumb, rate
from apps.surfaces.widget import admission
from apps.surfaces.widget.admission import Caller
from apps.surfaces.widget.frames import Frame, GiveThumb, LeaveEmail, Rate, Say, Sync, read_frame
from apps.surfaces.widget.news import news_for
from apps.surfaces.widget.visits import Visit


@dataclass(frozen=True)
class Reply:
    frame: dict[str, Any]
    followed: frozenset[UUID]
    """The conversations whose changes this visitor may be told of."""


def exchange(widget_id: UUID, caller: Caller, sent: str | bytes) -> Reply:
    admission.count_request(caller)
    widget = admission.open_widget(widget_id)
    admission.check_origin(widget, caller)
    frame = read_frame(sent)
    visit = Visit.resume(widget, frame.token or "", frame.identity or "")
    if not isinstance(frame, Sync):
        admission.count_write("messages" if isinstance(frame, Say) else "actions", visit.key, caller)
        _carry_out(frame, visit)
    news, conversations = news_for(visit, frame.cursor)
    followed = frozenset({visit.anonymous_id, *(each.id for each in conversations)})
    return Reply({"type": "update", "token": visit.token, **news}, followed)


def refusal(error: TenetError) -> dict[str, Any]:
    return {"type": "error", "status": error.status, "code": error.code, "detail": str(error)}


def _carry_out(frame: Frame, visit: Visit) -> None:
    match frame:
        case Say():
            visit.say(frame.text, client_id=frame.client_id, language=best_language([frame.language]))
        case GiveThumb():
            message = find(Message.objects.filter(conversation__in=visit.conversations()), frame.message_id)
            give_thumb(message, frame.helpful, actor=visit.actor)
        case Rate():
            rate(_latest(visit), frame.rating, frame.comment, actor=visit.actor)
        case LeaveEmail():
            leave_email(_latest(visit), frame.address, actor=visit.actor)


def _latest(visit: Visit) -> Conversation:
    if conversation := visit.conversations().first():
        return conversation
    raise Conflict("There is no conversation yet. Send a message first.")
