"""The one gate. Every way in asks `authorize`, and it reads roles from the database each time."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Literal
from uuid import UUID

from django.db.models import Exists, Q, QuerySet

from apps.common.database.compiled import Compiled, Given
from apps.common.errors import Forbidden
from apps.common.tenancy import TenantLike, tenant_or_none
from apps.common.validation import clean_scopes
from apps.tenants.models import ApiKey, Membership, Role, Tenant, TwoFactorRule, User


class Permission(StrEnum):
    READ_KNOWLEDGE = "knowledge.read"
    CHANGE_KNOWLEDGE = "knowledge.change"
    WRITE_ANSWERS = "answers.write"
    VERIFY = "answers.verify"
    ASK = "conversations.ask"
    USE_MODELS = "models.use"
    READ_CONVERSATIONS = "conversations.read"
    WORK_HANDOFFS = "handoffs.work"
    RUN_WORKFLOWS = "workflows.run"
    MANAGE_JOBS = "jobs.manage"
    MANAGE_TENANT = "tenant.manage"
    MANAGE_PLATFORM = "platform.manage"


_VIEWER = frozenset({Permission.READ_KNOWLEDGE, Permission.VERIFY, Permission.READ_CONVERSATIONS})
_AGENT = _VIEWER | {
    Permission.ASK,
    Permission.USE_MODELS,
    Permission.WORK_HANDOFFS,
    Permission.WRITE_ANSWERS,
    Permission.RUN_WORKFLOWS,
    Permission.MANAGE_JOBS,
}
_ADMIN = _AGENT | {Permission.CHANGE_KNOWLEDGE, Permission.MANAGE_TENANT}
ROLE_PERMISSIONS: dict[str, frozenset[Permission]] = {
    Role.VIEWER: _VIEWER,
    Role.AGENT: _AGENT,
    Role.ADMIN: _ADMIN,
}


@dataclass(frozen=True)
class Actor:
    """Who is asking. It carries no rights: those are looked up when they are needed."""

    kind: Literal["user", "key", "visitor", "system"]
    id: UUID | None
    label: str
    vouched_scopes: tuple[str, ...] = ()
    """For a visitor: the scopes in the identity that the host site signed."""

    @property
    def user_id(self) -> UUID | None:
        return self.id if self.kind == "user" else None

    @classmethod
    def of(cls, holder: User | ApiKey) -> "Actor":
        if isinstance(holder, User):
            return cls("user", holder.id, holder.email)
        return cls("key", holder.id, str(holder))

    def stored(self) -> dict[str, Any]:
        """As JSON, for work that asks the gate again later."""
        return asdict(self) | {"id": self.id and str(self.id)}

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> "Actor":
        id_ = stored["id"] and UUID(stored["id"])
        return cls(stored["kind"], id_, stored["label"], tuple(stored["vouched_scopes"]))


SYSTEM = Actor("system", None, "command line")
"""Whoever can run Tenet's commands already holds its database."""
VISITOR = Actor("visitor", None, "visitor")


@dataclass(frozen=True)
class Grant:
    permissions: frozenset[Permission] = frozenset()
    scopes: tuple[str, ...] | None = ()
    """The scopes held. `None` is all of them."""

    def narrow_to(self, requested: Iterable[str]) -> list[str]:
        """The scopes that a request names, if it may."""
        scopes = clean_scopes(requested)
        missing = [scope for scope in scopes if self.scopes is not None and scope not in self.scopes]
        if missing:
            raise Forbidden(f"You do not hold the scope {missing[0]!r}.")
        return scopes

    def covering(self, field: str = "scopes") -> Q:
        """Rows of which every scope is held. Replies quote documents, so one held scope is not enough."""
        return Q() if self.scopes is None else Q(**{f"{field}__contained_by": list(self.scopes)})


def authorize(actor: Actor, permission: Permission) -> Grant:
    """Raise `Forbidden` unless `actor` has `permission` in the current tenant, or on the platform."""
    tenant = tenant_or_none()
    if tenant is None or permission is Permission.MANAGE_PLATFORM:
        grant = _platform_grant(actor)
    else:
        grant = _tenant_grant(actor, tenant)
    if permission not in grant.permissions:
        raise Forbidden(f"This needs the permission {permission.value!r}, which you do not have here.")
    return grant


def is_allowed(actor: Actor, permission: Permission) -> bool:
    try:
        authorize(actor, permission)
    except Forbidden:
        return False
    return True


def managing_permission() -> Permission:
    """Keys and the audit log exist both in a tenant and on the platform."""
    return Permission.MANAGE_TENANT if tenant_or_none() else Permission.MANAGE_PLATFORM


def rules_over(tenant: TenantLike | None, *, for_operator: bool = False) -> QuerySet[TwoFactorRule]:
    """The rules that require two-factor login in a tenant, or outside any.

    An operator can appoint members and reset their logins, so every tenant's rule holds for operators too.
    """
    if for_operator:
        return TwoFactorRule.objects.all()
    return TwoFactorRule.objects.filter(Q(tenant=None) | Q(tenant=tenant.id if tenant else None))


def _platform_grant(actor: Actor) -> Grant:
    match actor.kind:
        case "user":
            operator = User.objects.filter(
                Q(two_factor_since__isnull=False) | ~Exists(rules_over(None, for_operator=True)),
                id__in=[actor.id],
                is_active=True,
                is_operator=True,
            ).exists()
        case "key":
            operator = ApiKey.objects.filter(id__in=[actor.id], tenant=None, revoked_at=None).exists()
        case _:
            operator = actor.kind == "system"
    return Grant(frozenset({Permission.MANAGE_PLATFORM})) if operator else Grant()


def _tenant_grant(actor: Actor, tenant: TenantLike) -> Grant:
    if actor.kind == "system":
        return Grant(_ADMIN, scopes=None)
    if actor.kind == "key" and (key := _USABLE_KEY.first(id=actor.id, tenant=tenant.id)):
        return _grant_of(key)
    if Tenant.objects.filter(id=tenant.id, suspended=True).exists():
        raise Forbidden("This tenant is suspended.")
    if actor.kind == "visitor":
        return Grant(frozenset({Permission.ASK}), scopes=actor.vouched_scopes)
    if actor.kind != "user":
        return Grant()
    membership = Membership.objects.filter(
        Q(user__two_factor_since__isnull=False) | ~Exists(rules_over(tenant)),
        user__in=[actor.id],
        user__is_active=True,
        tenant_id=tenant.id,
    ).first()
    return _grant_of(membership) if membership else Grant()


def _grant_of(holder: ApiKey | Membership) -> Grant:
    scopes = None if holder.role == Role.ADMIN else tuple(holder.scopes)
    return Grant(ROLE_PERMISSIONS[holder.role], scopes)


_USABLE_KEY = Compiled(
    lambda: ApiKey.objects.filter(
        id=Given("id"), tenant=Given("tenant"), tenant__suspended=False, revoked_at=None
    ).only("role", "scopes")
)
