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
from apps.tenants import keys, lifecycle, users
from apps.tenants.access import Actor, Permission
from apps.tenants.admin.tenant import AuditPage, DeadLetterPage, KeyPage, MemberForm, shown_key
from apps.tenants.console.forms import ConsoleForm
from apps.tenants.console.operations import Shown, operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import console_url, platform_site
from apps.tenants.models import ApiKey, AuditEvent, Role, Tenant, User

GROUP = _("Platform")


class NameForm(ConsoleForm):
    name = forms.CharField(label=_("Name"))


class NewTenantForm(NameForm):
    slug = forms.CharField(
        label=_("Slug"), help_text=_("Lower-case letters, digits and hyphens. It cannot change.")
    )
    join = forms.BooleanField(label=_("Make me its admin"), initial=True, required=False)


class TenantForm(NameForm):
    suspended = forms.BooleanField(
        label=_("Suspended"),
        required=False,
        help_text=_("Its keys, console and widget stop. Its data is kept."),
    )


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
    list_display = ["name", "slug", "state", "created_at"]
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

    @operation(_("Edit"), TenantForm)
    def edit(self, actor: Actor, tenant: Tenant, **fields: Any) -> Tenant:
        return lifecycle.change_tenant(tenant, **fields, actor=actor)

    @operation(_("Appoint member"), MemberForm, note=_("The tenant's own audit log will show this."))
    def appoint(self, actor: Actor, tenant: Tenant, email: str, **fields: Any) -> Tenant:
        return users.set_member(tenant, users.find_user(email), **fields, actor=actor).tenant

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
    list_display = ["email", "name", "is_operator", "is_active", "last_login"]
    search_fields = ["email", "name"]
    fields = ["email", "name", "is_operator", "is_active", "last_login", "created_at"]

    def rows(self, actor: Actor) -> QuerySet[User]:
        return users.visible_users(actor)

    @operation(_("Add user"), NewUserForm, on_row=False)
    def create(self, actor: Actor, **fields: Any) -> Shown:
        return _shown_login(users.create_user(**fields, actor=actor))

    @operation(_("Edit"), ChangeUserForm)
    def edit(self, actor: Actor, user: User, **fields: Any) -> User:
        users.change_user(user, **fields, actor=actor)
        return user

    @operation(
        _("Reset password"), note=_("The user is signed out everywhere, and you are shown a new password.")
    )
    def reset_password(self, actor: Actor, user: User) -> Shown:
        return _shown_login(users.reset_password(user, actor=actor))


@admin.register(ApiKey, site=platform_site)
class OperatorKeyPage(KeyPage):
    permission = Permission.MANAGE_PLATFORM
    menu = Menu(GROUP, 30, "key", _("Operator keys"))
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
