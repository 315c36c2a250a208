"""Opening a handoff, and telling everyone who follows handoffs of a change to one."""

from apps.conversations.listeners import HandoffChange, handoff_listeners
from apps.conversations.models import Conversation, Handoff
from apps.tenants import audit
from apps.tenants.access import Actor
from apps.tenants.events import raise_event

# Events leave for other software, so they hold none of the customer's words.
_EVENTS = {
    HandoffChange.OPENED: "A conversation was handed off.",
    HandoffChange.ASSIGNED: "A handoff's assignee changed.",
    HandoffChange.CLOSED: "A handoff was closed.",
}


def open_handoff(
    conversation: Conversation, reason: Handoff.Reason, question: str, *, actor: Actor | None = None
) -> Handoff:
    """Call it under the conversation's lock."""
    handoff = conversation.handoffs.create(reason=reason, question=question)
    announce(handoff, HandoffChange.OPENED, actor)
    return handoff


def announce(handoff: Handoff, change: HandoffChange, actor: Actor | None) -> None:
    assignee_id = str(handoff.assignee_id) if handoff.assignee_id else None
    if actor:
        audit.record(
            f"handoff.{change}", handoff, label=str(handoff.id), actor=actor, assignee_id=assignee_id
        )
    if change in _EVENTS:
        raise_event(
            f"handoff.{change}",
            _EVENTS[change],
            handoff_id=str(handoff.id),
            conversation_id=str(handoff.conversation_id),
            reason=str(handoff.reason),
            assignee_id=assignee_id,
        )
    for listener in handoff_listeners:
        listener(handoff, change, actor)
