"""The operator's routes."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from ninja import Router, Status

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.tenants import audit, invitations, keys, lifecycle, users
from apps.tenants.access import Permission
from apps.tenants.api import shapes
from apps.tenants.api import tenant as of_tenants
from apps.tenants.api.gate import ApiRequest, Requires
from apps.tenants.login import factors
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


@router.get("/tenants/{slug}/members", response=list[shapes.MemberOut])
@paged
def list_members_of_tenant(request: ApiRequest, slug: str) -> QuerySet[Membership]:
    return get_tenant(request, slug).memberships.select_related("user")


@router.post("/tenants/{slug}/invitations", response={201: shapes.NewInvitationOut})
def invite_to_tenant(request: ApiRequest, slug: str, body: shapes.MemberIn) -> Status[dict[str, Any]]:
    invited = invitations.invite(get_tenant(request, slug), **body.model_dump(), actor=request.auth)
    return Status(201, shapes.NewInvitationOut.fields_of(invited))


@router.post("/users", response={201: shapes.LoginOut})
def create_user(request: ApiRequest, body: shapes.NewUser) -> Status[users.Login]:
    return Status(201, users.create_user(**body.model_dump(), actor=request.auth))


@router.get("/users", response=list[shapes.UserOut])
@paged
def list_users(request: ApiRequest) -> QuerySet[User]:
    return users.visible_users(request.auth)


@router.get("/users/{user_id}", response=shapes.UserOut)
def get_user(request: ApiRequest, user_id: str) -> User:
    return find(users.visible_users(request.auth), user_id)


@router.patch("/users/{user_id}", response=shapes.UserOut)
def change_user(request: ApiRequest, user_id: str, body: shapes.UserChange) -> User:
    return users.change_user(get_user(request, user_id), **body.model_dump(), actor=request.auth)


@router.post("/users/{user_id}/reset-password", response=shapes.LoginOut)
def reset_password(request: ApiRequest, user_id: str) -> users.Login:
    return users.reset_password(get_user(request, user_id), actor=request.auth)


@router.post("/users/{user_id}/reset-two-factor", response={204: None})
def reset_two_factor(request: ApiRequest, user_id: str) -> Status[None]:
    """Removes a lost second factor, and ends the user's sessions."""
    factors.reset_second_factor(get_user(request, user_id), actor=request.auth)
    return Status(204, None)


@router.post("/users/{user_id}/confirm-email", response={204: None})
def confirm_email(request: ApiRequest, user_id: str) -> Status[None]:
    """Vouches that someone who joined by a copied link owns their address."""
    users.confirm_email(get_user(request, user_id), actor=request.auth)
    return Status(204, None)


@router.post("/keys", response={201: shapes.IssuedKeyOut})
def issue_operator_key(request: ApiRequest, body: shapes.NewOperatorKey) -> Status[dict[str, Any]]:
    issued = keys.issue_key(body.name, actor=request.auth)
    return Status(201, vars(issued.key) | {"api_key": issued.secret})


@router.get("/audit-events", response=list[shapes.AuditEventOut])
@paged
def list_platform_events(request: ApiRequest) -> QuerySet[AuditEvent]:
    return audit.visible_events(request.auth)


# An operator's key selects no tenant, so for it these views of a tenant's see the platform's own rows.
_SHARED: list[tuple[str, str, Callable[..., Any], Any]] = [
    ("GET", "/keys", of_tenants.list_keys, list[shapes.KeyOut]),
    ("DELETE", "/keys/{key_id}", of_tenants.revoke_key, {204: None}),
    ("GET", "/two-factor", of_tenants.get_two_factor_rule, shapes.TwoFactorOut),
    ("PUT", "/two-factor", of_tenants.set_two_factor_rule, shapes.TwoFactorOut),
    ("GET", "/dead-letters", of_tenants.list_dead_letters, list[shapes.DeadLetterOut]),
    ("POST", "/dead-letters/{job_id}/replay", of_tenants.replay_dead_letter, {204: None}),
    ("DELETE", "/dead-letters/{job_id}", of_tenants.discard_dead_letter, {204: None}),
]
for _method, _path, _view, _response in _SHARED:
    router.add_api_operation(
        _path, [_method], _view, response=_response, operation_id=f"platform_{_view.__name__}"
    )
