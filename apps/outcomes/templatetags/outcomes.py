from typing import Any

from django import template

from apps.conversations.models import Conversation
from apps.outcomes.tracking import outcome_or_new

register = template.Library()


@register.inclusion_tag("outcomes/outcome_of.html")
def outcome_of(conversation: Conversation) -> dict[str, Any]:
    """`<dt>` and `<dd>` pairs, for a card of details."""
    return {} if conversation.is_trial else {"outcome": outcome_or_new(conversation)}
