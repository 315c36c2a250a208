from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Router, Schema, Status
from pydantic import field_validator

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.common.rest.shapes import Body
from apps.sources.models import EmbeddingSpace
from apps.sources.spaces import registry
from apps.sources.spaces.filling import Progress, progress_of
from apps.sources.stores import KINDS
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires

router = Router(tags=["Knowledge"])
MANAGE = Requires(Permission.MANAGE_TENANT)


class SpaceIn(Body):
    model: str | None = Field(
        None, description="`english`, `multilingual` or `provider/model`. By default, the active space's."
    )
    dimension: int | None = Field(None, ge=1, le=16_000, description="If given, the model must match it.")
    store: str | None = Field(None, description=f"One of {', '.join(KINDS)}. By default, the active space's.")
    url: str = Field("", description="A Qdrant server, or the host of a Pinecone index.")
    credential: str = Field("", description="A reference, or a key, which is stored encrypted.")


class SpaceProgressOut(Schema):
    chunks: int = Field(description="Those of the documents that are ready and enabled.")
    embedded: int = Field(description="Those of them that have a current vector in this space.")
    unmirrored: int = Field(description="Changed chunks that an outside store has yet to hear of.")


class SpaceOut(Schema):
    id: UUID
    model: str
    dimension: int | None
    multilingual: bool
    store: str
    url: str | None
    credential: str | None = Field(description="The reference, never the secret.")
    status: EmbeddingSpace.Status
    progress: SpaceProgressOut
    error: str | None = Field(description="Why its latest job failed.")
    search_error: str | None = Field(description="Why the latest search by meaning failed.")
    created_at: datetime

    @staticmethod
    def resolve_progress(space: EmbeddingSpace) -> Progress:
        return progress_of(space)

    @field_validator("dimension", "url", "credential", "error", "search_error")
    @classmethod
    def _null_if_unset(cls, value: object) -> object:
        return value or None


@router.post("/embedding-spaces", auth=MANAGE, response={202: SpaceOut})
def change_space(request: ApiRequest, body: SpaceIn) -> Status[EmbeddingSpace]:
    """Builds a space beside the active one, and switches to it once it is complete."""
    return Status(202, registry.change_space(**body.model_dump(), actor=request.auth))


@router.get("/embedding-spaces", auth=MANAGE, response=list[SpaceOut])
@paged
def list_spaces(request: ApiRequest) -> QuerySet[EmbeddingSpace]:
    """The active one comes first."""
    return registry.visible_spaces(request.auth)


@router.get("/embedding-spaces/{space_id}", auth=MANAGE, response=SpaceOut)
def get_space(request: ApiRequest, space_id: str) -> EmbeddingSpace:
    return find(registry.visible_spaces(request.auth), space_id)


@router.delete("/embedding-spaces/{space_id}", auth=MANAGE, response={204: None})
def cancel_space(request: ApiRequest, space_id: str) -> Status[None]:
    """Cancels a build, or gives up on a removal that is failing."""
    registry.cancel_space(get_space(request, space_id), actor=request.auth)
    return Status(204, None)
