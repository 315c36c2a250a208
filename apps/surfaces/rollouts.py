"""What a turn asks of its conversation's surface."""

from apps.common.database.compiled import Compiled, Given
from apps.conversations.models import Conversation
from apps.conversations.rollout import Rollout
from apps.surfaces.models import Surface

_OF_KIND = Compiled(lambda: Surface.objects.filter(kind=Given("kind")).only("rollout"))
_WITH_ID = Compiled(lambda: Surface.objects.filter(kind=Given("kind"), id=Given("id")).only("rollout"))


def read_rollout(conversation: Conversation) -> Rollout | None:
    """A conversation of a built-in surface names only its kind."""
    surfaces = _WITH_ID if conversation.surface_id else _OF_KIND
    surface = surfaces.first(kind=str(conversation.surface), id=conversation.surface_id)
    return Rollout(surface.rollout) if surface else None


def read_quiet(conversation: Conversation) -> bool:
    return Surface.objects.filter(id__in=[conversation.surface_id], settings__quiet_in_groups=True).exists()
