"""What a turn has to answer, and what was said before it."""

from dataclasses import dataclass
from uuid import UUID

from apps.common.database.compiled import Compiled, Given
from apps.conversations.models import Draft, Handoff, Message, Turn
from apps.conversations.recall import Remembered
from apps.sources.values import Utterance
from apps.tools.models import Run

_RECENT_MESSAGES = 20
_EARLIER = Compiled(
    lambda: (
        Message.objects.filter(conversation=Given("of"), position__lt=Given("before"))
        .select_related("turn__draft", "replies_for", "draft")
        .order_by("-position")[:_RECENT_MESSAGES]
    )
)


@dataclass(frozen=True)
class Question:
    parts: tuple[str, ...]
    """The message, after any quick ones just before it that got no reply. Empty if none has words."""
    history: tuple[Utterance, ...]
    follows_clarifying: bool
    follows_turn: UUID | None = None
    """The turn whose reply came just before it."""


@dataclass(frozen=True)
class Inquiry:
    """A question that has been screened, and needs the sources."""

    text: str
    history: tuple[Utterance, ...]
    scopes: tuple[str, ...]
    follows_clarifying: bool
    memories: tuple[Remembered, ...] = ()
    runs: tuple[Run, ...] = ()
    """The actions that the turn has taken."""


def question_of(turn: Turn) -> Question:
    earlier = _EARLIER.all(of=turn.conversation_id, before=turn.message.position)
    recent = [message for message in earlier if not (_is_notice_of_draft(message) or _was_over_rate(message))]
    burst = [turn.message]
    while recent and _was_superseded(recent[0]):
        burst.insert(0, recent.pop(0))
    parts = [message.text for message in burst if not message.has_no_words]
    supplied = [Utterance(**said) for said in turn.conversation.supplied_history]
    stored = [_utterance(message) for message in reversed(recent) if _says_something(message)]
    clarifying = bool(recent) and _result_of(recent[0]) == Turn.Result.CLARIFIED
    before = recent[0].replies_for.id if recent and hasattr(recent[0], "replies_for") else None
    return Question(tuple(parts), tuple((supplied + stored)[-_RECENT_MESSAGES:]), clarifying, before)


def _is_notice_of_draft(message: Message) -> bool:
    """It is no reply, and must not part a question from the rest of it."""
    return hasattr(message, "replies_for") and message.replies_for.result == Turn.Result.HELD


def _was_over_rate(message: Message) -> bool:
    """No policy has screened it, so no model may read it."""
    return message.role == Message.Role.USER and message.turn.reason == Turn.RATE_LIMITED


def _was_superseded(message: Message) -> bool:
    if message.role != Message.Role.USER:
        return False
    if hasattr(message.turn, "draft"):
        return message.turn.draft.status == Draft.Status.SUPERSEDED
    return message.turn.reason == Turn.SUPERSEDED


def _result_of(message: Message) -> str:
    if message.role == Message.Role.STAFF:
        return Turn.Result.WITH_STAFF
    if hasattr(message, "draft"):
        return Turn.Result.ANSWERED if message.citations else Turn.Result.CLARIFIED
    if message.role == Message.Role.USER:
        return message.turn.result
    # A turn that resumes lets go of the notice that it paused with.
    return message.replies_for.result if hasattr(message, "replies_for") else Turn.Result.SMALLTALK


def _says_something(message: Message) -> bool:
    """Greetings and fixed wording would only blur a search."""
    result = _result_of(message)
    if message.has_no_words:
        return False
    if message.role == Message.Role.ASSISTANT:
        return result in (Turn.Result.ANSWERED, Turn.Result.CLARIFIED, Turn.Result.AWAITING_APPROVAL)
    asked_for_person = message.role == Message.Role.USER and message.turn.reason == Handoff.Reason.REQUESTED
    return result not in (Turn.Result.SMALLTALK, Turn.Result.BLOCKED) and not asked_for_person


def _utterance(message: Message) -> Utterance:
    return Utterance("user" if message.role == Message.Role.USER else "assistant", message.text)
