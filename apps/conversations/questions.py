"""What a turn has to answer, and what was said before it."""

from dataclasses import dataclass

from apps.conversations.models import Message, Turn
from apps.sources.values import Utterance

_RECENT_MESSAGES = 20


@dataclass(frozen=True)
class Question:
    parts: tuple[str, ...]
    """The message, after any quick ones just before it that got no reply of their own."""
    history: tuple[Utterance, ...]


def question_of(turn: Turn) -> Question:
    earlier = turn.conversation.messages.filter(position__lt=turn.message.position)
    recent = list(earlier.select_related("turn", "replies_for").order_by("-position")[:_RECENT_MESSAGES])
    parts = [turn.message.text]
    while recent and _was_superseded(recent[0]):
        parts.insert(0, recent.pop(0).text)
    supplied = [Utterance(**said) for said in turn.conversation.supplied_history]
    stored = [_utterance(message) for message in reversed(recent) if _says_something(message)]
    return Question(tuple(parts), tuple((supplied + stored)[-_RECENT_MESSAGES:]))


def _was_superseded(message: Message) -> bool:
    return message.role == Message.Role.USER and message.turn.reason == Turn.SUPERSEDED


def _says_something(message: Message) -> bool:
    """Greetings and fixed wording would only blur a search."""
    if message.role == Message.Role.USER:
        return message.turn.result != Turn.Result.SMALLTALK and message.turn.reason != "requested"
    if message.role == Message.Role.ASSISTANT:
        return message.replies_for.result in (Turn.Result.ANSWERED, Turn.Result.CLARIFIED)
    return True


def _utterance(message: Message) -> Utterance:
    return Utterance("user" if message.role == Message.Role.USER else "assistant", message.text)
