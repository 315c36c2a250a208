"""Users, who belong to the platform, and their role in each tenant."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict, InvalidInput, NotFound
from apps.common.tenancy import current_tenant, enter_tenant
from apps.common.validation import check_text, clean_scopes
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize, is_allowed
from apps.tenants.models import Invitation, Membership, Role, Tenant, User


@dataclass(frozen=True)
class Login:
    email: str
    password: str = field(repr=False)


@transaction.atomic
def create_user(email: str, *, name: str = "", is_operator: bool = False, actor: Actor) -> Login:
    authorize(actor, Permission.MANAGE_PLATFORM)
    email = clean_email(email)
    lock_until_commit(f"user.{email}")
    if User.objects.filter(email=email).exists():
        raise Conflict(f"There is already a user {email!r}.")
    name = check_text(name, "name", limit=200, required=False)
    user = User(email=email, name=name, is_operator=is_operator)
    user.save()
    login = _generate_password(user)
    audit.record("user.created", user, actor=actor, email=email, is_operator=is_operator)
    return login


@transaction.atomic
def change_user(
    user: User,
    *,
    name: str | None = None,
    is_operator: bool | None = None,
    is_active: bool | None = None,
    actor: Actor,
) -> User:
    user = visible_users(actor).select_for_update(no_key=True).get(id=user.id)
    if user.id == actor.id and False in (is_operator, is_active):
        raise Conflict("You cannot remove your own access. Ask another operator.")
    if is_operator:
        _check_confirmed(user)
    if name is not None:
        user.name = check_text(name, "name", limit=200, required=False).strip()
    user.is_operator = user.is_operator if is_operator is None else is_operator
    user.is_active = user.is_active if is_active is None else is_active
    user.save(update_fields=["name", "is_operator", "is_active"])
    if not user.is_active:
        Invitation.objects.pending().filter(inviter_id=user.id).update(revoked_at=timezone.now())
    audit.record("user.changed", user, actor=actor, is_operator=user.is_operator, is_active=user.is_active)
    return user


@transaction.atomic
def change_own_name(user: User, name: str) -> None:
    user.name = check_text(name, "name", limit=200, required=False).strip()
    user.save(update_fields=["name"])
    audit.record("user.renamed", user, actor=Actor.of(user))


@transaction.atomic
def confirm_email(user: User, *, actor: Actor) -> None:
    """The operator's word that whoever has this account owns its address."""
    if visible_users(actor).filter(id=user.id, email_confirmed=False).update(email_confirmed=True):
        audit.record("user.email_confirmed", user, actor=actor, email=user.email)


@transaction.atomic
def reset_password(user: User, *, actor: Actor) -> Login:
    authorize(actor, Permission.MANAGE_PLATFORM)
    audit.record("user.password_reset", user, actor=actor)
    return _generate_password(user)


def set_password(user: User, password: str) -> None:
    """One that the user chose. Their sessions end with the old one."""
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise InvalidInput(" ".join(error.messages)) from None
    user.set_password(password)
    user.save(update_fields=["password"])


def visible_users(actor: Actor) -> QuerySet[User]:
    authorize(actor, Permission.MANAGE_PLATFORM)
    return User.objects.all()


def find_user(email: str) -> User:
    user = User.objects.filter(email=clean_email(email)).first()
    if user is None:
        raise NotFound(f"There is no user {email!r}. Invite them, or have an operator create them.")
    return user


@transaction.atomic
def set_member(
    tenant: Tenant, user: User, role: Role, *, scopes: Iterable[str] = (), actor: Actor
) -> Membership:
    with enter_tenant(tenant):
        authorize_membership_change(actor)
        if not tenant.memberships.filter(user=user).exists():
            _check_confirmed(user)
        if role != Role.ADMIN:
            _give_up_admin_role(tenant, user, actor)
        tenant.invitations.pending().filter(email=user.email).update(revoked_at=timezone.now())
        member, _ = Membership.objects.update_or_create(
            tenant=tenant, user=user, defaults={"role": role, "scopes": clean_scopes(scopes)}
        )
        audit.record("member.set", member, actor=actor, role=role, scopes=member.scopes)
    return member


@transaction.atomic
def remove_member(member: Membership, *, actor: Actor) -> None:
    with enter_tenant(member.tenant):
        authorize_membership_change(actor)
        _give_up_admin_role(member.tenant, member.user, actor)
        audit.record("member.removed", member, actor=actor)
        member.delete()


def visible_members(actor: Actor) -> QuerySet[Membership]:
    authorize(actor, Permission.MANAGE_TENANT)
    return Membership.objects.filter(tenant_id=current_tenant().id).select_related("user")


def authorize_membership_change(actor: Actor) -> None:
    # Under the lock, or two admins could remove each other at the same moment.
    lock_until_commit(f"members.{current_tenant().id}")
    # An operator can appoint members of any tenant, and that tenant's audit log shows it.
    if not is_allowed(actor, Permission.MANAGE_PLATFORM):
        authorize(actor, Permission.MANAGE_TENANT)


def clean_email(email: str) -> str:
    email = check_text(email, "email address", limit=254).strip().lower()
    try:
        validate_email(email)
    except ValidationError:
        raise InvalidInput(f"{email!r} is not an email address.") from None
    return email


def _give_up_admin_role(tenant: Tenant, user: User, actor: Actor) -> None:
    admins = tenant.memberships.filter(role=Role.ADMIN)
    if not admins.filter(user=user).exists():
        return
    if not is_allowed(actor, Permission.MANAGE_PLATFORM):
        if user.id == actor.id:
            raise Conflict("You cannot give up your own admin role. Ask another admin.")
        if user.is_active and not admins.filter(user__is_active=True).exclude(user=user).exists():
            raise Conflict(f"{user.email} is the last admin. Make someone else an admin first.")
    # A link that they kept would be a way back in.
    tenant.invitations.pending().filter(inviter_id=user.id).update(revoked_at=timezone.now())


def _check_confirmed(user: User) -> None:
    if not user.email_confirmed:
        raise Conflict(
            f"The account {user.email} was made from a copied link, so it may not belong to that address's "
            "owner. Invite them instead, or have an operator confirm the address."
        )


def _generate_password(user: User) -> Login:
    password = "-".join(secrets.token_hex(3) for _ in range(4))
    user.set_password(password)
    user.save(update_fields=["password"])
    return Login(user.email, password)
