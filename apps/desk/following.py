"""What the desk does when a conversation changes."""

from django.db.models import Exists

from apps.conversations.listeners import HandoffChange
from apps.conversations.models import Handoff, Message, Turn
from apps.conversations.transcript import open_handoff_of
from apps.desk import alerts
from apps.desk.by_email import email_outcome, email_reply
from apps.desk.live import show_change
from apps.tenants.access import Actor
from apps.tools.models import Run


def on_handoff(handoff: Handoff, change: HandoffChange, actor: Actor | None) -> None:
    show_change(handoff.conversation)
    if actor is None:
        alerts.alert_of_opening(handoff)
    if actor is None or change == HandoffChange.OPENED:
        return
    handoff.activities.create(change=change, user_id=actor.user_id, assignee_id=handoff.assignee_id)
    if change == HandoffChange.ASSIGNED and handoff.assignee_id != actor.user_id:
        alerts.alert_of_assignment(handoff)
    if change == HandoffChange.DRAFT_APPROVED:
        sent = handoff.conversation.messages.last()
        if sent and sent.role == Message.Role.ASSISTANT:  # An edited one is a staff reply like any other.
            email_reply(sent, handoff)


def on_message(message: Message) -> None:
    if handoff := open_handoff_of(message.conversation):
        show_change(message.conversation)
        if message.role == Message.Role.STAFF:
            email_reply(message, handoff)


def on_turn(turn: Turn) -> None:
    if turn.handoff_id or turn.resumed_at:
        show_change(turn.conversation)
    if turn.resumed_at:
        email_outcome(turn)


def on_run(run: Run) -> None:
    """Under the run's lock, so it only reads."""
    if run.conversation and open_handoff_of(run.conversation):
        show_change(run.conversation)


def on_delivery(message: Message) -> None:
    """A customer who did not get the latest reply is still waiting for one."""
    later = Message.objects.filter(conversation=message.conversation_id, position__gt=message.position)
    handoff = Handoff.objects.filter(
        ~Exists(later), conversation=message.conversation_id, status=Handoff.Status.OPEN
    )
    if message.delivery_error:
        handoff.filter(waiting_since=None).update(waiting_since=message.created_at)
    else:
        handoff.filter(waiting_since=message.created_at).update(waiting_since=None)
    show_change(message.conversation)
