from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.common.rest.shapes import Body
from apps.surfaces import configuration
from apps.surfaces.models import Surface
from apps.surfaces.widget.embedding import script_tag
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires

router = Router(tags=["Surfaces"], auth=Requires(Permission.MANAGE_TENANT))


class SurfaceChange(Body):
    name: str | None = None
    enabled: bool | None = None


class SurfaceOut(Schema):
    id: UUID
    kind: str
    name: str
    enabled: bool
    script_tag: str | None = Field(description="For a widget: the HTML that puts it on a page.")

    @staticmethod
    def resolve_script_tag(surface: Surface) -> str:
        return script_tag(surface)


@router.get("/surfaces", response=list[SurfaceOut])
@paged
def list_surfaces(request: ApiRequest) -> QuerySet[Surface]:
    return configuration.visible_surfaces(request.auth)


@router.patch("/surfaces/{surface_id}", response=SurfaceOut)
def change_surface(request: ApiRequest, surface_id: str, body: SurfaceChange) -> Surface:
    surface = find(configuration.visible_surfaces(request.auth), surface_id)
    return configuration.change_surface(surface, **body.model_dump(), actor=request.auth)
