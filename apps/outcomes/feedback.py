"""Thumbs and ratings from the customer. A later one replaces an earlier one."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone

from apps.common.errors import Conflict, InvalidInput
from apps.common.validation import check_text
from apps.conversations import transcript
from apps.conversations.models import Conversation, Message
from apps.outcomes.models import Outcome, Thumb
from apps.outcomes.tracking import announce, review, tracked
from apps.tenants.access import Actor, Permission, authorize

MAX_COMMENT_CHARACTERS = 2000


@transaction.atomic
def give_thumb(message: Message, helpful: bool, *, actor: Actor) -> None:
    conversation = _locked(message.conversation_id, actor)
    if not isinstance(helpful, bool):
        raise InvalidInput("A thumb is true for helpful, or false.")
    if message.role == Message.Role.USER:
        raise InvalidInput("Only a reply can be given a thumb.")
    if Thumb.objects.filter(message=message, helpful=helpful).exists():
        return
    Thumb(message=message, conversation=conversation, helpful=helpful).save()
    outcome, thumbs = tracked(conversation), list(thumbs_of(conversation).values())
    outcome.thumbs_up, outcome.thumbs_down = thumbs.count(True), thumbs.count(False)
    outcome.save()
    happened = f"got a thumbs-{'up' if helpful else 'down'}"
    announce(conversation, "feedback.thumb", happened, message_id=str(message.id), helpful=helpful)
    review(conversation)


def thumbs_of(conversation: Conversation) -> dict[UUID, bool]:
    """By message id."""
    return dict(Thumb.objects.filter(conversation=conversation).values_list("message_id", "helpful"))


@transaction.atomic
def rate(conversation: Conversation, rating: int, comment: str = "", *, actor: Actor) -> None:
    conversation = _locked(conversation.id, actor)
    if type(rating) is not int or not 1 <= rating <= 5:
        raise InvalidInput("A rating is a whole number from 1 to 5.")
    comment = check_text(comment, "comment", limit=MAX_COMMENT_CHARACTERS, required=False).strip()
    if not conversation.message_count:
        raise Conflict("There is nothing to rate until the conversation has a message.")
    outcome = tracked(conversation)
    changed = (outcome.rating, outcome.comment) != (rating, comment)
    outcome.rating, outcome.comment, outcome.rated_at = rating, comment, timezone.now()
    outcome.save()
    if changed:
        happened = f"was rated {rating} of 5"
        announce(conversation, "feedback.rated", happened, rating=rating, has_comment=bool(comment))
    review(conversation)


def rating_of(conversation: Conversation) -> int | None:
    return Outcome.objects.filter(conversation=conversation).values_list("rating", flat=True).first()


def _locked(conversation_id: UUID, actor: Actor) -> Conversation:
    """Whoever may write as the customer may give the customer's opinion."""
    grant = authorize(actor, Permission.ASK)
    conversation = transcript.lock(conversation_id)
    grant.narrow_to(conversation.scopes)
    if conversation.is_trial:
        raise Conflict("A trial has no outcome, so it takes no feedback.")
    return conversation
