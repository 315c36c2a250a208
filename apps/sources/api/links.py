from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema, Status

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.common.rest.shapes import Body
from apps.sources import links
from apps.sources.api.documents import CHANGE, READ
from apps.sources.models import Link
from apps.tenants.api.gate import ApiRequest

router = Router(tags=["Knowledge"])


class LinkIn(Body):
    url: str
    label: str = Field(description="What a customer would go there for. The model chooses by it.")
    scopes: list[str] = []


class LinkOut(Schema):
    id: UUID
    url: str
    label: str
    document_id: UUID | None = Field(description="Where it was found. Null for the tenant's own entries.")
    scopes: list[str]

    @staticmethod
    def resolve_scopes(link: Link) -> list[str]:
        return (link.document or link).scopes


@router.get("/links", auth=READ, response=list[LinkOut])
@paged
def list_links(request: ApiRequest, own: bool | None = None) -> QuerySet[Link]:
    """The allow-list: the tenant's own entries, then the links in its documents."""
    visible = links.visible_links(request.auth)
    return visible if own is None else visible.filter(document__isnull=own)


@router.post("/links", auth=CHANGE, response={201: LinkOut})
def add_link(request: ApiRequest, body: LinkIn) -> Status[Link]:
    return Status(201, links.add_link(**body.model_dump(), actor=request.auth))


@router.delete("/links/{link_id}", auth=CHANGE, response={204: None})
def delete_link(request: ApiRequest, link_id: str) -> Status[None]:
    links.delete_link(find(links.visible_links(request.auth), link_id), actor=request.auth)
    return Status(204, None)
