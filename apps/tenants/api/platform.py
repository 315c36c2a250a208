"""The operator's routes."""

from typing import Any

from django.db.models import QuerySet
from ninja import Router, Status

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.tenants import audit, lifecycle, users
from apps.tenants.access import Permission
from apps.tenants.api import shapes
from apps.tenants.api.gate import ApiRequest, Requires
from apps.tenants.models import AuditEvent, Membership, Tenant, User

router = Router(tags=["Platform"], auth=Requires(Permission.MANAGE_PLATFORM))


@router.post("/tenants", response={201: shapes.CreatedTenant})
def create_tenant(request: ApiRequest, body: shapes.NewTenant) -> Status[dict[str, Any]]:
    tenant, secret = lifecycle.create_tenant_with_key(body.slug, name=body.name, actor=request.auth)
    return Status(201, vars(tenant) | {"api_key": secret})


@router.get("/tenants", response=list[shapes.TenantOut])
@paged
def list_tenants(request: ApiRequest) -> QuerySet[Tenant]:
    return lifecycle.visible_tenants(request.auth)


@router.get("/tenants/{slug}", response=shapes.TenantOut)
def get_tenant(request: ApiRequest, slug: str) -> Tenant:
    return find(lifecycle.visible_tenants(request.auth), slug, field="slug")


@router.patch("/tenants/{slug}", response=shapes.TenantOut)
def change_tenant(request: ApiRequest, slug: str, body: shapes.TenantChange) -> Tenant:
    return lifecycle.change_tenant(get_tenant(request, slug), **body.model_dump(), actor=request.auth)


@router.delete("/tenants/{slug}", response={204: None})
def delete_tenant(request: ApiRequest, slug: str) -> Status[None]:
    """Deletes the tenant with all its documents, conversations and keys."""
    lifecycle.delete_tenant(get_tenant(request, slug), actor=request.auth)
    return Status(204, None)


@router.post("/tenants/{slug}/members", response=shapes.MemberOut)
def appoint_member(request: ApiRequest, slug: str, body: shapes.MemberIn) -> Membership:
    tenant, user = get_tenant(request, slug), users.find_user(body.email)
    return users.set_member(tenant, user, body.role, scopes=body.scopes, actor=request.auth)


@router.post("/users", response={201: shapes.LoginOut})
def create_user(request: ApiRequest, body: shapes.NewUser) -> Status[users.Login]:
    return Status(201, users.create_user(**body.model_dump(), actor=request.auth))


@router.get("/users", response=list[shapes.UserOut])
@paged
def list_users(request: ApiRequest) -> QuerySet[User]:
    return users.visible_users(request.auth)


@router.get("/audit-events", response=list[shapes.AuditEventOut])
@paged
def list_platform_events(request: ApiRequest) -> QuerySet[AuditEvent]:
    return audit.visible_events(request.auth)
