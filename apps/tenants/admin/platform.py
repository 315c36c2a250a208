"""The operator's pages."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _

from apps.common.errors import InvalidInput
from apps.jobs.models import Job
from apps.tenants import invitations, keys, lifecycle, users
from apps.tenants.access import Actor, Permission
from apps.tenants.admin.keys import KeyPage, shown_key
from apps.tenants.admin.members import (
    INVITE_NOTE,
    MemberForm,
    relax_two_factor,
    require_two_factor,
    shown_invitation,
)
from apps.tenants.admin.records import AuditPage, DeadLetterPage
from apps.tenants.console.forms import ConsoleForm
from apps.tenants.console.operations import Shown, operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import console_url, platform_site
from apps.tenants.login import factors
from apps.tenants.models import ApiKey, AuditEvent, Role, Tenant, User

GROUP = _("Platform")


class NameForm(ConsoleForm):
    name = forms.CharField(label=_("Name"))


class NewTenantForm(NameForm):
    slug = forms.CharField(
        label=_("Slug"), help_text=_("Lower-case letters, digits and hyphens. It cannot change.")
    )
    join = forms.BooleanField(label=_("Make me its admin"), initial=True, required=False)


class ConfirmSlugForm(ConsoleForm):
    typed_slug = forms.CharField(label=_("Type the tenant's slug to confirm"))


class UserForm(ConsoleForm):
    name = forms.CharField(label=_("Name"), required=False)
    is_operator = forms.BooleanField(
        label=_("Operator"), required=False, help_text=_("Manages tenants and users.")
    )


class NewUserForm(UserForm):
    email = forms.EmailField(label=_("Email"))
    field_order = ["email"]


class ChangeUserForm(UserForm):
    is_active = forms.BooleanField(label=_("Active"), required=False)


@admin.register(Tenant, site=platform_site)
class TenantPage(Page):
    permission = Permission.MANAGE_PLATFORM
    menu = Menu(GROUP, 10, "apartment")
    empty = _("A tenant is one organisation or brand, with its own knowledge, staff and widget.")
    list_display = ["name", "slug", "state", "created_at"]
    list_filter = ["suspended"]
    search_fields = ["name", "slug"]
    fields = ["name", "slug", "state", "console", "members", "created_at"]

    def rows(self, actor: Actor) -> QuerySet[Tenant]:
        return lifecycle.visible_tenants(actor)

    @admin.display(description=_("state"))
    def state(self, tenant: Tenant) -> object:
        return _("Suspended") if tenant.suspended else _("Active")

    @admin.display(description=_("console"))
    def console(self, tenant: Tenant) -> str:
        return format_html(
            '<a class="text-link" href="{0}">{0}</a> {1}', console_url(tenant), _("(members only)")
        )

    @admin.display(description=_("members"))
    def members(self, tenant: Tenant) -> str:
        members = tenant.memberships.select_related("user")
        return format_html_join("", "<div>{} ({})</div>", ((m, m.get_role_display()) for m in members)) or "-"

    @operation(_("Add tenant"), NewTenantForm, on_row=False)
    @transaction.atomic
    def create(self, actor: Actor, slug: str, name: str, join: bool) -> Tenant:
        tenant = lifecycle.create_tenant(slug, name=name, actor=actor)
        if join:
            users.set_member(tenant, users.find_user(actor.label), Role.ADMIN, actor=actor)
        return tenant

    @operation(_("Rename"), NameForm)
    def edit(self, actor: Actor, tenant: Tenant, name: str) -> Tenant:
        return lifecycle.change_tenant(tenant, name=name, actor=actor)

    @operation(_("Invite"), MemberForm, note=INVITE_NOTE)
    def invite(self, actor: Actor, tenant: Tenant, **fields: Any) -> Shown:
        return shown_invitation(invitations.invite(tenant, **fields, actor=actor))

    @operation(
        _("Appoint member"),
        MemberForm,
        note=_("Gives an existing user a role at once. The tenant's own audit log will show this."),
    )
    def appoint(self, actor: Actor, tenant: Tenant, email: str, **fields: Any) -> Tenant:
        return users.set_member(tenant, users.find_user(email), **fields, actor=actor).tenant

    @operation(
        _("Suspend"),
        note=_("Its keys, console and widget stop at once. Its data is kept."),
        offered=lambda tenant: not tenant.suspended,
    )
    def suspend(self, actor: Actor, tenant: Tenant) -> Tenant:
        return lifecycle.change_tenant(tenant, suspended=True, actor=actor)

    @operation(_("Resume"), at_once=True, offered=lambda tenant: tenant.suspended)
    def resume(self, actor: Actor, tenant: Tenant) -> Tenant:
        return lifecycle.change_tenant(tenant, suspended=False, actor=actor)

    @operation(
        _("Delete"),
        ConfirmSlugForm,
        dangerous=True,
        note=_("Its documents, conversations and keys go for good."),
    )
    def delete(self, actor: Actor, tenant: Tenant, typed_slug: str) -> None:
        if typed_slug != tenant.slug:
            raise InvalidInput(f"That is not this tenant's slug, which is {tenant.slug!r}.")
        lifecycle.delete_tenant(tenant, actor=actor)


@admin.register(User, site=platform_site)
class UserPage(Page):
    permission = Permission.MANAGE_PLATFORM
    menu = Menu(GROUP, 20, "group")
    list_display = ["email", "name", "standing", "two_factor", "last_login"]
    search_fields = ["email", "name"]
    list_filter = ["is_operator", "is_active"]
    fields = ["email", "name", "standing", "two_factor", "tenants", "last_login", "created_at"]

    def rows(self, actor: Actor) -> QuerySet[User]:
        return users.visible_users(actor)

    @admin.display(description=_("state"))
    def standing(self, user: User) -> object:
        if not user.is_active:
            return _("Deactivated")
        if not user.email_confirmed:
            return _("Address not confirmed")
        return _("Operator") if user.is_operator else _("Active")

    @admin.display(description=_("two-factor login"), ordering="two_factor_since")
    def two_factor(self, user: User) -> object:
        return _("On") if user.has_two_factor else _("Off")

    @admin.display(description=_("tenants"))
    def tenants(self, user: User) -> str:
        roles = ((each.tenant, each.get_role_display()) for each in user.memberships.select_related("tenant"))
        return format_html_join("", "<div>{} ({})</div>", roles) or "-"

    @operation(_("Add user"), NewUserForm, on_row=False)
    def create(self, actor: Actor, **fields: Any) -> Shown:
        return _shown_login(users.create_user(**fields, actor=actor))

    @operation(_("Edit"), ChangeUserForm)
    def edit(self, actor: Actor, user: User, **fields: Any) -> User:
        return users.change_user(user, **fields, actor=actor)

    @operation(
        _("Reset password"), note=_("The user is signed out everywhere, and you are shown a new password.")
    )
    def reset_password(self, actor: Actor, user: User) -> Shown:
        return _shown_login(users.reset_password(user, actor=actor))

    @operation(
        _("Reset second factor"),
        dangerous=True,
        note=_("Make sure who is asking. They are logged out everywhere, and their password is then enough."),
        offered=lambda user: user.has_two_factor,
    )
    def reset_second_factor(self, actor: Actor, user: User) -> User:
        factors.reset_second_factor(user, actor=actor)
        return user

    @operation(
        _("Confirm address"),
        note=_(
            "This account was made from a copied link, which its inviter could have used. "
            "Confirm only if you know that the address's owner has the account."
        ),
        offered=lambda user: not user.email_confirmed,
    )
    def confirm_email(self, actor: Actor, user: User) -> User:
        users.confirm_email(user, actor=actor)
        return user

    require, relax = require_two_factor, relax_two_factor


@admin.register(ApiKey, site=platform_site)
class OperatorKeyPage(KeyPage):
    permission = Permission.MANAGE_PLATFORM
    menu = Menu(GROUP, 30, "key", _("Operator keys"))
    empty = _("An operator's key manages tenants and users through /api/v1/platform. It opens no tenant.")
    list_display = fields = ["name", "prefix", "created_at", "revoked_at"]

    @operation(_("Issue key"), NameForm, on_row=False)
    def issue(self, actor: Actor, name: str) -> Shown:
        return shown_key(keys.issue_key(name, actor=actor))


@admin.register(AuditEvent, site=platform_site)
class PlatformAuditPage(AuditPage):
    permission = Permission.MANAGE_PLATFORM
    menu = Menu(GROUP, 80, "history")


@admin.register(Job, site=platform_site)
class PlatformDeadLetterPage(DeadLetterPage):
    permission = Permission.MANAGE_PLATFORM
    menu = Menu(GROUP, 90, "report")


def _shown_login(login: users.Login) -> Shown:
    note = _("Pass this on now. The password is not shown again.")
    return Shown(note, {_("Email"): login.email, _("Password"): login.password})
