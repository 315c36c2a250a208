from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from ninja import Schema
from pydantic import SecretStr

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.common.rest.shapes import Body
from apps.secrets import store
from apps.secrets.models import StoredSecret
from apps.tenants.api.gate import ApiRequest
from apps.tenants.api.mirrored import MirroredRoutes

route = MirroredRoutes("Secrets")
router, platform_router = route.router, route.platform_router


class SecretValue(Body):
    value: SecretStr


class SecretOut(Schema):
    id: UUID
    label: str
    reference: str
    changed_at: datetime


@route("GET", "/secrets", response=list[SecretOut])
@paged
def list_secrets(request: ApiRequest) -> QuerySet[StoredSecret]:
    """The pasted keys. No route gives a value."""
    return store.visible_secrets(request.auth)


@route("PUT", "/secrets/{secret_id}", response=SecretOut)
def replace_secret(request: ApiRequest, secret_id: str, body: SecretValue) -> StoredSecret:
    """The reference stays the same, and the next call uses the new value."""
    secret = find(store.visible_secrets(request.auth), secret_id)
    return store.replace_secret(secret, body.value.get_secret_value(), actor=request.auth)
