from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Field, Schema

from apps.common.rest.shapes import Body
from apps.tenants.models import Role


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
    role: Role
    scopes: list[str]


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
