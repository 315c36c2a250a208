"""Users, who belong to the platform, and their role in each tenant."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict, InvalidInput, NotFound
from apps.common.tenancy import current_tenant, enter_tenant
from apps.common.validation import check_text, clean_scopes
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize, is_allowed
from apps.tenants.models import Membership, Role, Tenant, User


@dataclass(frozen=True)
class Login:
    email: str
    password: str = field(repr=False)


@transaction.atomic
def create_user(email: str, *, name: str = "", is_operator: bool = False, actor: Actor) -> Login:
    authorize(actor, Permission.MANAGE_PLATFORM)
    email = _clean_email(email)
    lock_until_commit(f"user.{email}")
    if User.objects.filter(email=email).exists():
        raise Conflict(f"There is already a user {email!r}.")
    name = check_text(name, "name", limit=200, required=False)
    user = User(email=email, name=name, is_operator=is_operator)
    login = _save_with_new_password(user)
    audit.record("user.created", user, actor=actor, email=email, is_operator=is_operator)
    return login


@transaction.atomic
def change_user(user: User, *, name: str, is_operator: bool, is_active: bool, actor: Actor) -> None:
    authorize(actor, Permission.MANAGE_PLATFORM)
    if user.id == actor.id and not (is_operator and is_active):
        raise Conflict("You cannot remove your own access. Ask another operator.")
    name = check_text(name, "name", limit=200, required=False)
    User.objects.filter(id=user.id).update(name=name, is_operator=is_operator, is_active=is_active)
    audit.record("user.changed", user, actor=actor, is_operator=is_operator, is_active=is_active)


@transaction.atomic
def reset_password(user: User, *, actor: Actor) -> Login:
    authorize(actor, Permission.MANAGE_PLATFORM)
    audit.record("user.password_reset", user, actor=actor)
    return _save_with_new_password(user)


def visible_users(actor: Actor) -> QuerySet[User]:
    authorize(actor, Permission.MANAGE_PLATFORM)
    return User.objects.all()


def find_user(email: str) -> User:
    user = User.objects.filter(email=_clean_email(email)).first()
    if user is None:
        raise NotFound(f"There is no user {email!r}. An operator can create one.")
    return user


@transaction.atomic
def set_member(
    tenant: Tenant, user: User, role: Role, *, scopes: Iterable[str] = (), actor: Actor
) -> Membership:
    with enter_tenant(tenant):
        _authorize_membership_change(actor, user, keeps_admin=role == Role.ADMIN)
        member, _ = Membership.objects.update_or_create(
            tenant=tenant, user=user, defaults={"role": role, "scopes": clean_scopes(scopes)}
        )
        audit.record("member.set", member, actor=actor, role=role, scopes=member.scopes)
    return member


@transaction.atomic
def remove_member(member: Membership, *, actor: Actor) -> None:
    with enter_tenant(member.tenant):
        _authorize_membership_change(actor, member.user, keeps_admin=False)
        audit.record("member.removed", member, actor=actor)
        member.delete()


def visible_members(actor: Actor) -> QuerySet[Membership]:
    authorize(actor, Permission.MANAGE_TENANT)
    return Membership.objects.filter(tenant_id=current_tenant().id).select_related("user")


def _authorize_membership_change(actor: Actor, user: User, *, keeps_admin: bool) -> None:
    # An operator can appoint members of any tenant, and that tenant's audit log shows it.
    if is_allowed(actor, Permission.MANAGE_PLATFORM):
        return
    authorize(actor, Permission.MANAGE_TENANT)
    if user.id == actor.id and not keeps_admin:
        raise Conflict("You cannot give up your own admin role. Ask another admin.")


def _clean_email(email: str) -> str:
    email = check_text(email, "email address", limit=254).strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise InvalidInput(f"{email!r} is not an email address.") from None
    return email


def _save_with_new_password(user: User) -> Login:
    password = "-".join(secrets.token_hex(3) for _ in range(4))
    user.set_password(password)
    user.save()
    return Login(user.email, password)
