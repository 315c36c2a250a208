"""What this app does as conversations go on."""

from apps.conversations.models import Message, Turn
from apps.outcomes.leads import qualify
from apps.outcomes.tallies import tally
from apps.outcomes.tracking import review, tracked


def on_message(message: Message) -> None:
    if message.role == Message.Role.USER:
        qualify(message.conversation, tracked(message.conversation), message.text)
    elif message.role == Message.Role.STAFF:
        review(message.conversation)


def on_turn(turn: Turn) -> None:
    if turn.reason != Turn.SUPERSEDED:
        review(turn.conversation)
        tally(turn)  # Last, because other turns may wait for its row.
