"""Providers and routes. The platform's providers have the same routes, under /platform."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, Schema, Status

from apps.common.errors import Forbidden, NotFound
from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.common.rest.shapes import Body
from apps.inference import providers, routes
from apps.inference.adapters import KINDS
from apps.inference.checkup import Checkup, check_connection
from apps.inference.models import Provider, Route
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires
from apps.tenants.api.mirrored import MirroredRoutes

mirrored = MirroredRoutes("Models")
router, platform_router = mirrored.router, mirrored.platform_router
MANAGE = Requires(Permission.MANAGE_TENANT)

_PRICES = 'USD for a million tokens, by model or `*`: `{"my-model": {"input": 1, "output": 4}}`.'


class ProviderChange(Body):
    base_url: str | None = None
    credential: str | None = Field(None, description="A reference, or a key, which is stored encrypted.")
    options: dict[str, Any] | None = None
    prices: dict[str, Any] | None = Field(None, description=_PRICES)


class ProviderIn(ProviderChange):
    name: str
    kind: str = Field(description=f"One of: {', '.join(KINDS)}.")


class ProviderOut(Schema):
    id: UUID
    name: str
    kind: str
    shared: bool = Field(description="The platform's: usable in routes, and read-only.")
    base_url: str | None
    credential: str | None = Field(description="The reference, never the secret.")
    options: dict[str, Any]
    prices: dict[str, Any]

    @staticmethod
    def resolve_base_url(provider: Provider) -> str | None:
        return None if provider.shared else provider.base_url or None

    @staticmethod
    def resolve_credential(provider: Provider) -> str | None:
        return None if provider.shared else provider.credential or None


class CheckupIn(Body):
    model: str = ""
    ability: Literal["", "chat", "embed", "rerank"] = ""


class CheckupOut(Schema):
    ok: bool
    detail: str


class RouteIn(Body):
    models: list[str] = Field(description="`provider/model`, each a fallback for the one before.")
    stronger_models: list[str] = Field([], description="Used to repair a draft that failed verification.")
    degraded_models: list[str] = Field([], description="Used once a budget that degrades is spent.")
    timeout_seconds: float = Field(30, description="For each attempt.")
    retries: int = Field(1, description="On each model, after a passing failure.")


class RouteOut(Schema):
    feature: str
    models: list[str] = Field(validation_alias="chain")
    stronger_models: list[str] = Field(validation_alias="stronger_chain")
    degraded_models: list[str] = Field(validation_alias="degraded_chain")
    timeout_seconds: float
    retries: int
    updated_at: datetime


def _usable(request: ApiRequest, provider_id: str) -> Provider:
    """By id or by name."""
    for provider in [*providers.own_providers(request.auth), *providers.shared_providers()]:
        if provider_id in (str(provider.id), provider.name):
            return provider
    raise NotFound(f"There is no provider {provider_id[:100]!r}.")


def _own(request: ApiRequest, provider_id: str) -> Provider:
    provider = _usable(request, provider_id)
    if provider.shared:
        raise Forbidden("This provider is the platform's. Only an operator can change it.")
    return provider


@mirrored("POST", "/providers", response={201: ProviderOut})
def add_provider(request: ApiRequest, body: ProviderIn) -> Status[Provider]:
    return Status(201, providers.add_provider(**body.model_dump(exclude_none=True), actor=request.auth))


@mirrored("GET", "/providers", response=list[ProviderOut])
@paged
def list_providers(request: ApiRequest) -> list[Provider]:
    return [*providers.own_providers(request.auth), *providers.shared_providers()]


@mirrored("GET", "/providers/{provider_id}", response=ProviderOut)
def get_provider(request: ApiRequest, provider_id: str) -> Provider:
    return _usable(request, provider_id)


@mirrored("PATCH", "/providers/{provider_id}", response=ProviderOut)
def change_provider(request: ApiRequest, provider_id: str, body: ProviderChange) -> Provider:
    return providers.change_provider(_own(request, provider_id), **body.model_dump(), actor=request.auth)


@mirrored("DELETE", "/providers/{provider_id}", response={204: None})
def delete_provider(request: ApiRequest, provider_id: str) -> Status[None]:
    providers.delete_provider(_own(request, provider_id), actor=request.auth)
    return Status(204, None)


@mirrored("POST", "/providers/{provider_id}/test", response=CheckupOut)
def test_connection(request: ApiRequest, provider_id: str, body: CheckupIn) -> Checkup:
    """Makes one tiny call to the model, and says what is wrong if it fails."""
    return check_connection(_usable(request, provider_id), **body.model_dump(), actor=request.auth)


@router.get("/routes", auth=MANAGE, response=list[RouteOut])
@paged
def list_routes(request: ApiRequest) -> QuerySet[Route]:
    return routes.visible_routes(request.auth)


@router.get("/routes/{feature}", auth=MANAGE, response=RouteOut)
def get_route(request: ApiRequest, feature: str) -> Route:
    return find(routes.visible_routes(request.auth), feature, field="feature")


@router.put("/routes/{feature}", auth=MANAGE, response=RouteOut)
def set_route(request: ApiRequest, feature: str, body: RouteIn) -> Route:
    """`feature` is `chat`, `answer`, `judge`, `rewrite`, `embeddings`, `rerank` or `prompt:NAME`."""
    return routes.set_route(feature, **body.model_dump(), actor=request.auth)


@router.delete("/routes/{feature}", auth=MANAGE, response={204: None})
def delete_route(request: ApiRequest, feature: str) -> Status[None]:
    routes.delete_route(get_route(request, feature), actor=request.auth)
    return Status(204, None)
