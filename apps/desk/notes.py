from django.conf import settings
from django.db import transaction

from apps.common.validation import check_text
from apps.conversations.handoffs import lock_for_work
from apps.conversations.models import Conversation
from apps.desk.live import show_change
from apps.desk.models import Note
from apps.tenants import audit
from apps.tenants.access import Actor


@transaction.atomic
def add_note(conversation: Conversation, text: str, *, client_id: str = "", actor: Actor) -> Note:
    """It takes nothing over, and ends nobody's wait. A repeated `client_id` gives the first one's note."""
    conversation = lock_for_work(conversation.id, actor)
    check_text(text, "note", limit=settings.TENET_MAX_MESSAGE_CHARACTERS)
    check_text(client_id, "client id", limit=200, required=False)
    if client_id and (repeated := conversation.notes.filter(client_id=client_id).first()):
        return repeated
    note = conversation.notes.create(text=text, client_id=client_id, author_id=actor.user_id)
    audit.record("conversation.noted", conversation, label=str(conversation.id), actor=actor)
    show_change(conversation)
    return note
