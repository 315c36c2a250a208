"""What a visitor is shown: the messages that they lack, and where their conversation stands."""

import hashlib
from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from apps.common.markup import plain
from apps.conversations.inbound import wait_for
from apps.conversations.models import Conversation, Draft, Message, Turn
from apps.conversations.transcript import open_handoff_of
from apps.desk import by_email
from apps.desk.hours import availability
from apps.outcomes.feedback import rating_of, thumbs_of
from apps.surfaces.widget import live
from apps.surfaces.widget.formatting import agent_markup, staff_markup
from apps.surfaces.widget.visits import Visit

MOST_MESSAGES = 200

_QUIET: dict[str, Any] = {
    "state": "idle",
    "stage": "",
    "back_at": None,
    "may_leave_email": False,
    "email": "",
    "may_rate": False,
    "rating": None,
}


def news_for(visit: Visit, cursor: str) -> tuple[dict[str, Any], list[Conversation]]:
    """The update, and the conversations in it."""
    conversations = _with_running_turns(visit)
    if not conversations:
        return {"reset": True, "cursor": "", "messages": [], **_QUIET}, []
    latest, *earlier = conversations
    # The cursor counts within the latest conversation. If anything else differs, all is sent afresh.
    view = hashlib.sha256(repr([latest.id, *((each.id, each.message_count) for each in earlier)]).encode())
    name = view.hexdigest()[:16]
    seen_name, _, seen = cursor.partition(":")
    reset = not (
        seen_name == name and seen.isdecimal() and 0 <= latest.message_count - int(seen) <= MOST_MESSAGES
    )
    wanted = Q(conversation=latest, position__range=(1 if reset else int(seen) + 1, latest.message_count))
    return {
        "reset": reset,
        "cursor": f"{name}:{latest.message_count}",
        "messages": _messages(wanted | Q(conversation__in=earlier if reset else []), conversations),
        **_standing(latest),
    }, conversations


def _with_running_turns(visit: Visit) -> list[Conversation]:
    """Read in one statement, so that a turn is either running or has its reply among the messages."""
    running = Turn.objects.filter(conversation=OuterRef("id"), result="")
    found = list(visit.conversations().annotate(is_running=Exists(running)))
    late = Turn.objects.filter(result="", deadline__lte=timezone.now())
    if overdue := late.filter(conversation__in=[each.id for each in found if each.is_running]).first():
        wait_for(overdue)  # This hands it off. With no worker alive, nothing else would.
        return _with_running_turns(visit)
    return [*found]


def _messages(wanted: Q, conversations: Sequence[Conversation]) -> list[dict[str, Any]]:
    order = "-position" if len(conversations) == 1 else "-created_at"
    found = list(Message.objects.filter(wanted).select_related("author").order_by(order)[:MOST_MESSAGES])
    answered_in = {message.conversation_id for message in found if message.citations}
    thumbs = {
        id_: up for each in conversations if each.id in answered_in for id_, up in thumbs_of(each).items()
    }
    return [_shown(message, thumbs.get(message.id)) for message in reversed(found)]


def _shown(message: Message, thumb: bool | None) -> dict[str, Any]:
    """A visitor sees no document's id or file path, and no staff email address."""
    is_own = message.role == Message.Role.USER
    markup = staff_markup if message.role == Message.Role.STAFF else agent_markup
    return {
        "id": str(message.id),
        "role": message.role,
        "text": message.text,
        "markup": None if is_own else markup(message.text),
        "client_id": message.client_id if is_own else "",
        "author": message.author.name if message.author else "",
        "created_at": message.created_at.isoformat(),
        "thumb": thumb,
        "citations": [
            {name: cited[name] for name in ("number", "title", "url", "page")}
            | {"quote": plain(cited["quote"])}
            for cited in message.citations
        ],
    }


def _standing(conversation: Conversation) -> dict[str, Any]:
    standing = dict(_QUIET)
    is_running = vars(conversation)["is_running"]
    if handoff := open_handoff_of(conversation):
        opens_at = availability().opens_at
        is_held = handoff.drafts.filter(status=Draft.Status.PENDING).exists()
        is_with_staff = conversation.mode == Conversation.Mode.STAFF
        standing.update(
            state="with_staff" if is_with_staff else "held" if is_held else "waiting",
            back_at=opens_at and opens_at.isoformat(),
            may_leave_email=by_email.may_leave_email(conversation),
            email=by_email.left_email(conversation),
        )
    elif not is_running and _has_wound_down(conversation):
        standing.update(may_rate=True, rating=rating_of(conversation))
    if is_running:
        standing.update(state="working", stage=live.stage_of(conversation.id))
    return standing


def _has_wound_down(conversation: Conversation) -> bool:
    """Staff had the last word and closed it, or the customer was helped and has only said thanks since."""
    last = conversation.messages.last()
    if last is None or last.role == Message.Role.STAFF:
        return last is not None
    turn = conversation.turns.last()
    if turn is None or turn.result not in (Turn.Result.SMALLTALK, Turn.Result.WITH_STAFF):
        return False
    return conversation.messages.filter(Q(role=Message.Role.STAFF) | ~Q(citations=[])).exists()
