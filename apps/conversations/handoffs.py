"""What staff do with a conversation."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from apps.common.errors import Conflict, InvalidInput
from apps.conversations import transcript
from apps.conversations.inbound import visible_conversations
from apps.conversations.models import Conversation, Handoff, Message, Turn
from apps.sources.approved import write_answer
from apps.sources.indexing import MAX_TITLE_CHARACTERS
from apps.sources.models import ApprovedAnswer
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize


def visible_handoffs(actor: Actor) -> QuerySet[Handoff]:
    return Handoff.objects.filter(conversation__in=visible_conversations(actor))


@transaction.atomic
def reply_as_staff(conversation: Conversation, text: str, *, client_id: str = "", actor: Actor) -> Message:
    """Reply and take over: the agent is silent until the handoff is closed."""
    authorize(actor, Permission.WORK_HANDOFFS).narrow_to(conversation.scopes)
    transcript.check_message(text, client_id)
    conversation = transcript.lock(conversation.id)
    if repeated := transcript.earlier_copy(conversation, Message.Role.STAFF, client_id):
        return repeated
    handoff = _take_over(conversation, actor)
    audit.record("handoff.replied", handoff, label=str(handoff.id), actor=actor)
    return transcript.append(
        conversation, Message.Role.STAFF, text, client_id=client_id, author_id=actor.user_id
    )


@transaction.atomic
def reply_to_handoff(handoff: Handoff, text: str, *, client_id: str = "", actor: Actor) -> Message:
    conversation = transcript.lock(handoff.conversation_id)
    repeated = transcript.earlier_copy(conversation, Message.Role.STAFF, client_id)
    if transcript.open_handoff_of(conversation) != handoff and not repeated:
        raise Conflict("This handoff is closed.")
    return reply_as_staff(conversation, text, client_id=client_id, actor=actor)


@transaction.atomic
def close_handoff(handoff: Handoff, *, actor: Actor) -> None:
    """Close it and hand the conversation back to the agent."""
    conversation = transcript.lock(handoff.conversation_id)
    authorize(actor, Permission.WORK_HANDOFFS).narrow_to(conversation.scopes)
    still_open = conversation.handoffs.filter(id=handoff.id, status=Handoff.Status.OPEN)
    if still_open.update(status=Handoff.Status.CLOSED, closed_at=timezone.now()):
        _set_mode(conversation, Conversation.Mode.AGENT)
        audit.record("handoff.closed", handoff, label=str(handoff.id), actor=actor)


def propose_answer(reply: Message, *, actor: Actor) -> ApprovedAnswer:
    """Make a draft approved answer of a staff reply, with the question before it and the same scopes."""
    if reply.role != Message.Role.STAFF:
        raise InvalidInput("Only a reply by staff can become an approved answer.")
    conversation = reply.conversation
    earlier = conversation.messages.filter(role=Message.Role.USER, position__lt=reply.position)
    unanswered = earlier.filter(turn__reason__in=[Handoff.Reason.NO_ANSWER, Handoff.Reason.UNSUPPORTED])
    asked = unanswered.last() or earlier.last()
    if asked is None:
        raise InvalidInput("The customer had asked nothing before this reply.")
    question = Truncator(asked.text).chars(MAX_TITLE_CHARACTERS)
    return write_answer(
        question, reply.text, scopes=conversation.scopes, conversation_id=conversation.id, actor=actor
    )


def _take_over(conversation: Conversation, actor: Actor) -> Handoff:
    handoff = transcript.open_handoff_of(conversation) or conversation.handoffs.create(
        reason=Handoff.Reason.TAKEN_OVER, question=conversation.subject
    )
    if handoff.assignee_id is None:
        handoff.assignee_id = actor.user_id
        handoff.save(update_fields=["assignee"])
    _set_mode(conversation, Conversation.Mode.STAFF)
    for running in conversation.turns.filter(result=""):
        transcript.finish(running, Turn.Result.WITH_STAFF, handoff=handoff)
    return handoff


def _set_mode(conversation: Conversation, mode: Conversation.Mode) -> None:
    conversation.mode = mode
    conversation.save(update_fields=["mode"])
