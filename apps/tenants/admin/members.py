"""A tenant's members and invitations."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from apps.common.tenancy import current_tenant
from apps.tenants import invitations, users
from apps.tenants.access import Actor, Permission
from apps.tenants.admin.shared import GROUP, RoleForm, scopes_of
from apps.tenants.console.operations import Shown, operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import tenant_site
from apps.tenants.lifecycle import find_tenant
from apps.tenants.login import rules
from apps.tenants.models import Invitation, Membership, Role


class MemberForm(RoleForm):
    email = forms.CharField(label=_("Email"))
    field_order = ["email"]


INVITE_NOTE = _("They get a link that works once, for seven days. With no mail server, you pass it on.")


@operation(
    _("Require two-factor login"),
    on_row=False,
    note=_(
        "Everyone on this list must then use it, and so must operators. Until someone has set it up, nothing "
        "else opens to them, even if they are logged in now. That includes you. API keys keep working."
    ),
    offered=lambda row: not rules.has_own_rule(),
)
def require_two_factor(page: Page, actor: Actor) -> None:
    rules.require_two_factor(True, actor=actor)


@operation(
    _("Stop requiring two-factor login"),
    on_row=False,
    note=_("Those who have set it up keep it."),
    offered=lambda row: rules.has_own_rule(),
)
def relax_two_factor(page: Page, actor: Actor) -> None:
    rules.require_two_factor(False, actor=actor)


@admin.register(Membership, site=tenant_site)
class MemberPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(GROUP, 810, "group")
    list_display = fields = ["email", "name", "role", "held_scopes", "two_factor", "created_at"]
    search_fields = ["user__email", "user__name"]

    def rows(self, actor: Actor) -> QuerySet[Membership]:
        return users.visible_members(actor)

    @admin.display(description=_("email"), ordering="user__email")
    def email(self, member: Membership) -> str:
        return member.user.email

    @admin.display(description=_("name"), ordering="user__name")
    def name(self, member: Membership) -> str:
        return member.user.name or "-"

    @admin.display(description=_("scopes"))
    def held_scopes(self, member: Membership) -> object:
        return scopes_of(member)

    @admin.display(description=_("two-factor login"))
    def two_factor(self, member: Membership) -> object:
        return _("On") if member.user.has_two_factor else _("Off")

    @operation(_("Invite"), MemberForm, on_row=False, note=INVITE_NOTE)
    def invite(self, actor: Actor, **fields: Any) -> Shown:
        return shown_invitation(invitations.invite(find_tenant(current_tenant().slug), **fields, actor=actor))

    @operation(_("Change role"), RoleForm)
    def edit(self, actor: Actor, member: Membership, **fields: Any) -> Membership:
        return users.set_member(member.tenant, member.user, **fields, actor=actor)

    @operation(_("Remove"), dangerous=True, note=_("They lose access to this tenant at once."))
    def remove(self, actor: Actor, member: Membership) -> None:
        users.remove_member(member, actor=actor)

    require, relax = require_two_factor, relax_two_factor


@admin.register(Invitation, site=tenant_site)
class InvitationPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(GROUP, 811, "mail")
    empty = _("Invite a colleague, and follow here whether they have accepted.")
    list_display = ["email", "role", "state", "inviter", "expires_at"]
    fields = ["email", "role", "held_scopes", "state", "inviter", "created_at", "expires_at"]
    search_fields = ["email"]

    invite = MemberPage.invite

    def rows(self, actor: Actor) -> QuerySet[Invitation]:
        return invitations.visible_invitations(actor)

    @admin.display(description=_("state"))
    def state(self, invitation: Invitation) -> object:
        return invitation.state.label

    @admin.display(description=_("scopes"))
    def held_scopes(self, invitation: Invitation) -> object:
        return scopes_of(invitation)

    @operation(
        _("Invite again"), note=_("Any earlier link stops working."), offered=lambda row: not row.accepted_at
    )
    def again(self, actor: Actor, old: Invitation) -> Shown:
        invited = invitations.invite(old.tenant, old.email, Role(old.role), scopes=old.scopes, actor=actor)
        return shown_invitation(invited)

    @operation(
        _("Revoke"),
        dangerous=True,
        note=_("Its link stops working at once."),
        offered=lambda row: row.state == Invitation.State.PENDING,
    )
    def revoke(self, actor: Actor, invitation: Invitation) -> None:
        invitations.revoke_invitation(invitation, actor=actor)


def shown_invitation(invited: invitations.Invited) -> Shown:
    if invited.link is None:
        return Shown(_("An invitation is on its way to %s.") % invited.invitation.email, {})
    note = _("Send this link to %s, and to nobody else. It is not shown again.") % invited.invitation.email
    return Shown(note, {_("Invitation link"): invited.link})
