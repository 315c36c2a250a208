"""What goes to a ticket when a conversation changes."""

from typing import Any, cast

from django.db.models import QuerySet

from apps.common.database.compiled import Compiled, Given
from apps.conversations.listeners import HandoffChange
from apps.conversations.models import Handoff, Message, Turn
from apps.helpdesks import writing
from apps.helpdesks.desk import HelpDesk
from apps.helpdesks.models import Ticket
from apps.helpdesks.reading import came_from_a_ticket
from apps.helpdesks.values import NewComment
from apps.surfaces.bridge.registry import ADAPTERS, adapter_for
from apps.surfaces.bridge.sending import promise
from apps.surfaces.bridge.values import Place
from apps.surfaces.models import Surface
from apps.tenants.access import Actor

_FOLLOWING = Compiled(
    lambda: _tickets().filter(conversation=Given("of"), handoff__status=Handoff.Status.OPEN)
)


def desk_kinds() -> list[str]:
    return [kind for kind, adapter in ADAPTERS.items() if issubclass(adapter, HelpDesk)]


def desk_for(surface: Surface) -> HelpDesk[Any]:
    return cast(HelpDesk[Any], adapter_for(surface))


def on_turn(turn: Turn) -> None:
    if turn.conversation.surface in desk_kinds():
        _tell_staff(turn)
    elif turn.result == Turn.Result.HANDED_OFF and turn.handoff:
        desks = Surface.objects.filter(kind__in=desk_kinds(), enabled=True, settings__open_tickets=True)
        for surface in desks.exclude(tickets__handoff=turn.handoff):
            _open_ticket(surface, turn, turn.handoff)


def on_message(message: Message) -> None:
    """Staff at the help desk see what is said after the handoff, too."""
    if message.position == 1:
        return
    for ticket in _FOLLOWING.all(of=message.conversation_id):
        if not came_from_a_ticket(message, ticket):
            _note(ticket, writing.line_of(message), needs_attention=message.role == Message.Role.USER)


def on_handoff(handoff: Handoff, change: HandoffChange, actor: Actor | None) -> None:
    if change == HandoffChange.CLOSED and actor and actor.kind != "system":
        for ticket in _tickets().filter(handoff=handoff):
            _note(ticket, writing.closing_note())


def on_delivery(message: Message) -> None:
    """Whoever replied at the help desk would otherwise take it that the customer has the reply."""
    for ticket in _tickets().filter(conversation=message.conversation_id, handoff__isnull=False):
        if message.delivery_error and came_from_a_ticket(message, ticket):
            _note(ticket, writing.undelivered_note(message))


def _open_ticket(surface: Surface, turn: Turn, handoff: Handoff) -> None:
    ticket = surface.tickets.create(conversation=turn.conversation, handoff=handoff)
    first, *rest = desk_for(surface).bodies(ticket, NewComment(writing.description_of(turn), is_public=False))
    promise(surface, Place(""), [first | {"opens_as": writing.subject_of(handoff)}, *rest], turn.conversation)


def _tell_staff(turn: Turn) -> None:
    """On a customer's own ticket: what the agent would have said, or why it did not."""
    if turn.result == Turn.Result.HELD:
        text = writing.draft_note(turn.draft, turn.conversation)
    elif turn.result == Turn.Result.HANDED_OFF and turn.reason != Handoff.Reason.PAUSED:
        text = writing.handoff_note(turn)
    elif turn.result == Turn.Result.AWAITING_APPROVAL and turn.handoff_id:
        text = writing.approval_note(turn.conversation)
    elif turn.result == Turn.Result.ANSWERED and turn.reply and not writing.may_reply_in_public(turn):
        text = writing.draft_note(turn.reply, turn.conversation)
    else:
        return
    for ticket in _tickets().filter(conversation=turn.conversation_id):
        _note(ticket, text)


def _note(ticket: Ticket, text: str, *, needs_attention: bool = False) -> None:
    bodies = desk_for(ticket.surface).bodies(ticket, NewComment(text, False, needs_attention))
    promise(ticket.surface, Place(ticket.remote_id), bodies, ticket.conversation)


def _tickets() -> QuerySet[Ticket]:
    return Ticket.objects.filter(surface__enabled=True).select_related("surface", "conversation")
