"""A tenant's own keys, members, invitations, audit log and dead letters."""

from typing import Any

from django.db.models import QuerySet
from ninja import Router, Status

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.common.tenancy import current_tenant
from apps.jobs.models import Job
from apps.tenants import audit, dead_letters, events, invitations, keys, users
from apps.tenants.access import Permission
from apps.tenants.api import shapes
from apps.tenants.api.gate import ApiRequest, Requires
from apps.tenants.lifecycle import find_tenant
from apps.tenants.login import rules
from apps.tenants.models import ApiKey, AuditEvent, Event, Invitation, Membership

router = Router(tags=["Tenant"])
MANAGE = Requires(Permission.MANAGE_TENANT)
JOBS = Requires(Permission.MANAGE_JOBS)


@router.post("/keys", auth=MANAGE, response={201: shapes.IssuedKeyOut})
def issue_key(request: ApiRequest, body: shapes.NewKey) -> Status[dict[str, Any]]:
    issued = keys.issue_key(**body.model_dump(), actor=request.auth)
    return Status(201, vars(issued.key) | {"api_key": issued.secret})


@router.get("/keys", auth=MANAGE, response=list[shapes.KeyOut])
@paged
def list_keys(request: ApiRequest) -> QuerySet[ApiKey]:
    return keys.visible_keys(request.auth)


@router.delete("/keys/{key_id}", auth=MANAGE, response={204: None})
def revoke_key(request: ApiRequest, key_id: str) -> Status[None]:
    keys.revoke_key(find(keys.visible_keys(request.auth), key_id), actor=request.auth)
    return Status(204, None)


@router.post("/members", auth=MANAGE, response=shapes.MemberOut)
def set_member(request: ApiRequest, body: shapes.MemberIn) -> Membership:
    """Gives an existing user a role here, or changes it."""
    tenant, user = find_tenant(current_tenant().slug), users.find_user(body.email)
    return users.set_member(tenant, user, body.role, scopes=body.scopes, actor=request.auth)


@router.get("/members", auth=MANAGE, response=list[shapes.MemberOut])
@paged
def list_members(request: ApiRequest) -> QuerySet[Membership]:
    return users.visible_members(request.auth)


@router.delete("/members/{member_id}", auth=MANAGE, response={204: None})
def remove_member(request: ApiRequest, member_id: str) -> Status[None]:
    users.remove_member(find(users.visible_members(request.auth), member_id), actor=request.auth)
    return Status(204, None)


@router.post("/invitations", auth=MANAGE, response={201: shapes.NewInvitationOut})
def invite(request: ApiRequest, body: shapes.MemberIn) -> Status[dict[str, Any]]:
    """The link works once, for seven days. It replaces any earlier one for that address."""
    invited = invitations.invite(find_tenant(current_tenant().slug), **body.model_dump(), actor=request.auth)
    return Status(201, shapes.NewInvitationOut.fields_of(invited))


@router.get("/invitations", auth=MANAGE, response=list[shapes.InvitationOut])
@paged
def list_invitations(request: ApiRequest) -> QuerySet[Invitation]:
    return invitations.visible_invitations(request.auth)


@router.delete("/invitations/{invitation_id}", auth=MANAGE, response={204: None})
def revoke_invitation(request: ApiRequest, invitation_id: str) -> Status[None]:
    invitation = find(invitations.visible_invitations(request.auth), invitation_id)
    invitations.revoke_invitation(invitation, actor=request.auth)
    return Status(204, None)


@router.get("/two-factor", auth=MANAGE, response=shapes.TwoFactorOut)
def get_two_factor_rule(request: ApiRequest) -> rules.Requirement:
    return rules.requirement(request.auth)


@router.put("/two-factor", auth=MANAGE, response=shapes.TwoFactorOut)
def set_two_factor_rule(request: ApiRequest, body: shapes.TwoFactorIn) -> rules.Requirement:
    """It holds at once, for open sessions too. API keys are not affected."""
    return rules.require_two_factor(body.required, actor=request.auth)


@router.get("/audit-events", auth=MANAGE, response=list[shapes.AuditEventOut])
@paged
def list_audit_events(request: ApiRequest) -> QuerySet[AuditEvent]:
    return audit.visible_events(request.auth)


@router.get("/events", auth=MANAGE, response=list[shapes.EventOut])
@paged
def list_events(request: ApiRequest, name: str = "", after: int = 0) -> QuerySet[Event]:
    """Newest first. To follow them, pass the highest `id` that you have seen as `after`."""
    later = events.visible_events(request.auth).filter(id__gt=after)
    return later.filter(name=name) if name else later


@router.get("/dead-letters", auth=JOBS, response=list[shapes.DeadLetterOut])
@paged
def list_dead_letters(request: ApiRequest) -> QuerySet[Job]:
    return dead_letters.visible_dead_letters(request.auth)


@router.post("/dead-letters/{job_id}/replay", auth=JOBS, response={204: None})
def replay_dead_letter(request: ApiRequest, job_id: str) -> Status[None]:
    dead_letters.replay(find(dead_letters.visible_dead_letters(request.auth), job_id), actor=request.auth)
    return Status(204, None)


@router.delete("/dead-letters/{job_id}", auth=JOBS, response={204: None})
def discard_dead_letter(request: ApiRequest, job_id: str) -> Status[None]:
    dead_letters.discard(find(dead_letters.visible_dead_letters(request.auth), job_id), actor=request.auth)
    return Status(204, None)
