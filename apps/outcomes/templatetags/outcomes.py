from typing import Any

from django import template

from apps.conversations.models import Conversation
from apps.outcomes.feedback import thumbs_of
from apps.outcomes.tracking import outcome_or_new

register = template.Library()


@register.inclusion_tag("outcomes/outcome_of.html")
def outcome_of(conversation: Conversation) -> dict[str, Any]:
    """`<dt>` and `<dd>` pairs, for a card of details."""
    if conversation.is_trial:
        return {}
    thumbs = list(thumbs_of(conversation).values())
    return {"outcome": outcome_or_new(conversation), "up": thumbs.count(True), "down": thumbs.count(False)}
