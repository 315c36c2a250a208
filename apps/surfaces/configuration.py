from django.db import transaction
from django.db.models import QuerySet

from apps.common.lookup import find
from apps.common.validation import check_text
from apps.surfaces.models import Surface
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize


def visible_surfaces(actor: Actor) -> QuerySet[Surface]:
    authorize(actor, Permission.MANAGE_TENANT)
    return Surface.objects.all()


@transaction.atomic
def change_surface(
    surface: Surface, *, name: str | None = None, enabled: bool | None = None, actor: Actor
) -> Surface:
    surface = find(visible_surfaces(actor).select_for_update(), surface.id)
    surface.name = surface.name if name is None else check_text(name, "name", limit=200)
    surface.enabled = surface.enabled if enabled is None else enabled
    surface.save()
    audit.record("surface.changed", surface, actor=actor, enabled=surface.enabled)
    return surface
