"""The part of a conversation that has not been learnt from yet."""

from dataclasses import dataclass

from apps.conversations.actions.evidence import cites_a_result
from apps.conversations.actions.yes_or_no import yes_or_no
from apps.conversations.models import Conversation, Handoff, Message, Turn
from apps.memory.discretion import memorable
from apps.memory.models import Bookmark, horizon
from apps.memory.values import Said
from apps.policies.policy import Policy

_MAX_MESSAGES = 40
_MAX_CHARACTERS = 2000


@dataclass(frozen=True)
class Unread:
    after: int
    through: int
    said: tuple[Said, ...]
    """Only what may be remembered."""


def bookmark_of(conversation: Conversation) -> int:
    return Bookmark.objects.filter(conversation=conversation).values_list("position", flat=True).first() or 0


def unread_in(conversation: Conversation, policy: Policy) -> Unread:
    after = through = bookmark_of(conversation)
    messages = conversation.messages.filter(position__gt=after, created_at__gt=horizon())
    latest = messages.select_related("turn").defer("turn__stages").order_by("-position")[:_MAX_MESSAGES]
    said: list[Said] = []
    burst: list[Message] = []
    for message in reversed(latest):
        if message.role != Message.Role.USER:
            # Fixed wording, which has no citations, tells nothing. A tool's result is for its turn alone.
            if (message.citations and not cites_a_result(message)) or message.role == Message.Role.STAFF:
                said.append(Said(message.role, memorable(message.text, policy), message.created_at))
        elif not message.turn.result:
            break
        elif message.turn.reason != Turn.RATE_LIMITED:
            burst.append(message)
            if message.turn.reason != Turn.SUPERSEDED:
                said.append(_said_in(burst, policy))
                burst = []
        through = through if burst else message.position
    kept = (Said(each.role, each.text[:_MAX_CHARACTERS], each.at, each.result) for each in said if each.text)
    return Unread(after, through, tuple(kept))


def _said_in(burst: list[Message], policy: Policy) -> Said:
    """Quick messages are judged together, as their turn judged them: a phrase may be split between them."""
    turn = burst[-1].turn
    text = " ".join(message.text for message in burst if not message.has_no_words)
    is_idle = turn.result in (Turn.Result.BLOCKED, Turn.Result.SMALLTALK) or yes_or_no(text) is not None
    kept = "" if is_idle or turn.reason == Handoff.Reason.POLICY else memorable(text, policy)
    return Said(Message.Role.USER, kept, burst[0].created_at, turn.result)
