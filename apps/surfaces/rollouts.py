"""What a turn asks of its conversation's surface."""

from apps.conversations.models import Conversation
from apps.conversations.rollout import Rollout
from apps.surfaces.models import Surface


def read_rollout(conversation: Conversation) -> Rollout | None:
    """A conversation of a built-in surface names only its kind."""
    surfaces = Surface.objects.filter(kind=conversation.surface)
    if conversation.surface_id:
        surfaces = surfaces.filter(id=conversation.surface_id)
    rollout = surfaces.values_list("rollout", flat=True).first()
    return Rollout(rollout) if rollout else None


def read_quiet(conversation: Conversation) -> bool:
    return Surface.objects.filter(id__in=[conversation.surface_id], settings__quiet_in_groups=True).exists()
