"""What this app does as conversations go on."""

from apps.conversations.listeners import HandoffChange
from apps.conversations.models import Handoff, Message, Turn
from apps.outcomes.leads import qualify
from apps.outcomes.tallies import tally
from apps.outcomes.tracking import review, tracked
from apps.tenants.access import Actor


def on_message(message: Message) -> None:
    if message.role == Message.Role.USER:
        qualify(message.conversation, tracked(message.conversation), message.text)


def on_turn(turn: Turn) -> None:
    if turn.reason in Turn.PASSED_OVER:
        return
    if turn.handoff_id is None:
        review(turn.conversation)
    tally(turn)  # Last, because other turns may wait for its row.


def on_handoff(handoff: Handoff, change: HandoffChange, actor: Actor | None) -> None:
    if change is HandoffChange.OPENED:
        review(handoff.conversation)
