"""Fixed wording in the customer's language."""

from django.utils import translation

from apps.conversations.models import Conversation
from apps.conversations.wording import Wording


def worded_for(conversation: Conversation, wording: Wording) -> str:
    with translation.override(conversation.language or "en"):
        return str(wording)
