"""A new tenant's first steps. Each is read from the tenant's own rows, so nobody ticks one by hand."""

from dataclasses import dataclass

from apps.conversations.models import Turn
from apps.sources.models import Document
from apps.surfaces.widget.embedding import is_embedded
from apps.tenants.access import Actor, Permission, authorize


@dataclass(frozen=True)
class Checklist:
    has_knowledge: bool
    has_been_tried: bool
    is_embedded: bool

    @property
    def steps_done(self) -> int:
        return self.has_knowledge + self.has_been_tried + self.is_embedded

    @property
    def is_complete(self) -> bool:
        return self.has_knowledge and self.has_been_tried and self.is_embedded


def read_checklist(actor: Actor) -> Checklist:
    authorize(actor, Permission.MANAGE_TENANT)
    return Checklist(
        has_knowledge=Document.objects.filter(status=Document.Status.READY).exists(),
        has_been_tried=Turn.objects.exists(),
        is_embedded=is_embedded(),
    )
