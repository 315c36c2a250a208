from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Field, Schema

from apps.common.rest.shapes import Body
from apps.tenants.invitations import Invited
from apps.tenants.models import Invitation, Role


class NewTenant(Body):
    slug: str
    name: str = ""


class TenantChange(Body):
    name: str | None = None
    suspended: bool | None = None


class TenantOut(Schema):
    id: UUID
    slug: str
    name: str
    suspended: bool
    created_at: datetime


class CreatedTenant(TenantOut):
    api_key: str = Field(description="Has the tenant's admin role. It is never shown again.")


class NewUser(Body):
    email: str
    name: str = ""
    is_operator: bool = False


class UserOut(Schema):
    id: UUID
    email: str
    name: str
    is_operator: bool
    is_active: bool
    email_confirmed: bool = Field(description="False for someone who joined by a copied link.")
    has_two_factor: bool


class UserChange(Body):
    name: str | None = None
    is_operator: bool | None = None
    is_active: bool | None = None


class LoginOut(Schema):
    email: str
    password: str = Field(description="Generated, and never shown again.")


class MemberIn(Body):
    email: str
    role: Role
    scopes: list[str] = []


class MemberOut(Schema):
    id: UUID
    email: str = Field(validation_alias="user.email")
    name: str = Field(validation_alias="user.name")
    role: Role
    scopes: list[str]
    has_two_factor: bool = Field(validation_alias="user.has_two_factor")


class InvitationOut(Schema):
    id: UUID
    email: str
    role: Role
    scopes: list[str]
    state: Invitation.State
    inviter: str
    created_at: datetime
    expires_at: datetime


class NewInvitationOut(InvitationOut):
    link: str | None = Field(
        description="Null if it is emailed. Otherwise pass it on: it is not shown again."
    )

    @staticmethod
    def fields_of(invited: Invited) -> dict[str, Any]:
        return vars(invited.invitation) | {"state": invited.invitation.state, "link": invited.link}


class TwoFactorIn(Body):
    required: bool


class TwoFactorOut(Schema):
    required: bool
    required_of_everyone: bool = Field(description="The platform's rule, which no tenant can lift.")


class NewOperatorKey(Body):
    name: str


class NewKey(Body):
    name: str
    role: Role = Role.AGENT
    scopes: list[str] = []


class KeyOut(Schema):
    id: UUID
    name: str
    prefix: str
    role: Role
    scopes: list[str]
    created_at: datetime
    revoked_at: datetime | None


class IssuedKeyOut(KeyOut):
    api_key: str = Field(description="Never shown again.")


class AuditEventOut(Schema):
    id: int
    action: str
    actor: str
    target: str
    target_id: str
    details: dict[str, Any]
    created_at: datetime


class EventOut(Schema):
    id: int
    name: str
    summary: str
    data: dict[str, Any]
    created_at: datetime


class DeadLetterOut(Schema):
    id: int
    kind: str
    payload: dict[str, Any]
    attempts: int
    error: str
    dead_at: datetime
