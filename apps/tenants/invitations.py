"""Invitations to the current tenant.

A link grants a role and nothing more. It creates an account where the address has none, and otherwise works
only for someone who is already logged in to that account.
"""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict, Forbidden, NotFound
from apps.common.mail import can_send_mail, send_mail
from apps.common.tenancy import current_tenant, enter_tenant
from apps.common.validation import check_text, clean_scopes
from apps.jobs.outbox import JobKind, Queue
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize
from apps.tenants.models import Invitation, Membership, Role, Tenant, User
from apps.tenants.throttle import Limit, spend
from apps.tenants.users import authorize_membership_change, clean_email, set_password

LIFETIME = timedelta(days=7)
BY_TENANT = Limit("invitations", tries=100, minutes=60)


@dataclass(frozen=True)
class Invited:
    invitation: Invitation
    link: str | None = field(repr=False)
    """Only with no mail server. The inviter never sees an emailed link, so using one confirms the address."""


@transaction.atomic
def invite(tenant: Tenant, email: str, role: Role, *, scopes: Iterable[str] = (), actor: Actor) -> Invited:
    """It replaces any earlier invitation of that address."""
    with enter_tenant(tenant):
        authorize_membership_change(actor)
        email, scopes = clean_email(email), clean_scopes(scopes)
        if tenant.memberships.filter(user__email=email).exists():
            raise Conflict(f"{email} is already a member. Change their role instead.")
        spend(BY_TENANT.on(tenant.id))
        tenant.invitations.pending().filter(email=email).update(revoked_at=timezone.now())
        invitation = tenant.invitations.create(
            email=email,
            role=role,
            scopes=scopes,
            emailed=can_send_mail(),
            inviter_id=actor.id,
            inviter=actor.label,
            expires_at=timezone.now() + LIFETIME,
        )
        audit.record("invitation.created", invitation, actor=actor, role=role, scopes=scopes)
        if not invitation.emailed:
            return Invited(invitation, _new_link(invitation))
        SEND_INVITATION.enqueue({"invitation_id": str(invitation.id)})
        return Invited(invitation, None)


@transaction.atomic
def revoke_invitation(invitation: Invitation, *, actor: Actor) -> None:
    own = visible_invitations(actor).filter(id=invitation.id)
    if own.filter(accepted_at=None, revoked_at=None).update(revoked_at=timezone.now()):
        audit.record("invitation.revoked", invitation, actor=actor)
    elif own.exclude(accepted_at=None).exists():
        raise Conflict("This invitation has been accepted. Remove the member instead.")


def visible_invitations(actor: Actor) -> QuerySet[Invitation]:
    authorize(actor, Permission.MANAGE_TENANT)
    return Invitation.objects.filter(tenant_id=current_tenant().id)


def open_invitation(token: str) -> Invitation:
    usable = Invitation.objects.pending().filter(tenant__suspended=False).select_related("tenant")
    invitation = usable.filter(digest=_digest(token)).first()
    if invitation is None:
        raise NotFound(_("This invitation has expired, been used or been withdrawn. Ask for a new one."))
    return invitation


@transaction.atomic
def accept_as_new_user(token: str, *, name: str, password: str) -> Membership:
    invitation = _use(token)
    lock_until_commit(f"user.{invitation.email}")
    if User.objects.filter(email=invitation.email).exists():
        raise Conflict(_("This address already has an account. Log in to accept."))
    name = check_text(name, "name", limit=200, required=False).strip()
    user = User.objects.create(email=invitation.email, name=name, email_confirmed=invitation.emailed)
    set_password(user, password)
    audit.record("user.created", user, actor=Actor.of(user), email=user.email, tenant=invitation.tenant.slug)
    return _join(invitation, user)


@transaction.atomic
def accept_as(user: User, token: str) -> Membership:
    """`user` is whoever is logged in."""
    invitation = _use(token)
    if user.email != invitation.email:
        raise Forbidden(_("This invitation is for another address."))
    if invitation.emailed:
        User.objects.filter(id=user.id).update(email_confirmed=True)
    return _join(invitation, user)


def _use(token: str) -> Invitation:
    invitation = open_invitation(token)
    if not Invitation.objects.pending().filter(id=invitation.id).update(accepted_at=timezone.now()):
        raise NotFound(_("This invitation has expired, been used or been withdrawn. Ask for a new one."))
    return invitation


def _join(invitation: Invitation, user: User) -> Membership:
    member, _created = Membership.objects.get_or_create(
        tenant=invitation.tenant, user=user, defaults={"role": invitation.role, "scopes": invitation.scopes}
    )
    with enter_tenant(invitation.tenant):
        audit.record("invitation.accepted", invitation, actor=Actor.of(user), role=member.role)
    return member


def _new_link(invitation: Invitation) -> str:
    token = secrets.token_hex(24)
    Invitation.objects.filter(id=invitation.id).update(digest=_digest(token))
    return f"{settings.TENET_PUBLIC_URL}/admin/join/{token}/"


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _send_invitation(invitation_id: str) -> None:
    """The link is made here, so that no row ever holds it. If this runs twice, the later email works."""
    invitation = Invitation.objects.pending().filter(id=invitation_id).select_related("tenant").first()
    if invitation is None:
        return
    facts = {
        "tenant": " ".join(invitation.tenant.name.split()),
        "role": invitation.get_role_display(),
        "link": _new_link(invitation),
        "day": invitation.expires_at.date().isoformat(),
    }
    text = _(
        "You are invited to join %(tenant)s on Tenet, with the role %(role)s. To accept, open this link:\n\n"
        "%(link)s\n\nIt works once, until %(day)s. If you did not expect it, ignore this email."
    )
    send_mail(invitation.email, _("Join %(tenant)s on Tenet") % facts, text % facts)


SEND_INVITATION = JobKind("invitation.send", Queue.SENDS, _send_invitation)
