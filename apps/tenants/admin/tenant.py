"""A tenant's members, keys, audit log and dead letters."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from apps.common.tenancy import current_tenant
from apps.jobs.models import Job
from apps.tenants import audit, dead_letters, events, keys, users
from apps.tenants.access import Actor, Permission
from apps.tenants.console.forms import ConsoleForm, held_scopes
from apps.tenants.console.operations import Shown, operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import tenant_site
from apps.tenants.lifecycle import find_tenant
from apps.tenants.models import ApiKey, AuditEvent, Event, Membership, Role

GROUP = _("Settings")


class RoleForm(ConsoleForm):
    role = forms.ChoiceField(
        label=_("Role"),
        choices=Role.choices,
        initial=Role.AGENT,
        help_text=_(
            "A viewer reads. An agent also asks and works handoffs. An admin also manages the tenant."
        ),
    )
    scopes = held_scopes()


class MemberForm(RoleForm):
    email = forms.CharField(label=_("Email"), help_text=_("Of an existing user. An operator creates users."))
    field_order = ["email"]


class KeyForm(RoleForm):
    name = forms.CharField(label=_("Name"), help_text=_("What will use it."))
    field_order = ["name"]


@admin.register(Membership, site=tenant_site)
class MemberPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(GROUP, 810, "group")
    list_display = fields = ["email", "role", "scopes", "created_at"]

    def rows(self, actor: Actor) -> QuerySet[Membership]:
        return users.visible_members(actor)

    @admin.display(description=_("email"))
    def email(self, member: Membership) -> str:
        return member.user.email

    @operation(_("Add member"), MemberForm, on_row=False)
    def add(self, actor: Actor, email: str, **fields: Any) -> None:
        users.set_member(find_tenant(current_tenant().slug), users.find_user(email), **fields, actor=actor)

    @operation(_("Change role"), RoleForm)
    def edit(self, actor: Actor, member: Membership, **fields: Any) -> Membership:
        return users.set_member(member.tenant, member.user, **fields, actor=actor)

    @operation(_("Remove"), dangerous=True, note=_("They lose access to this tenant at once."))
    def remove(self, actor: Actor, member: Membership) -> None:
        users.remove_member(member, actor=actor)


@admin.register(ApiKey, site=tenant_site)
class KeyPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(GROUP, 820, "key")
    list_display = fields = ["name", "prefix", "role", "scopes", "created_at", "revoked_at"]

    def rows(self, actor: Actor) -> QuerySet[ApiKey]:
        return keys.visible_keys(actor)

    @operation(_("Issue key"), KeyForm, on_row=False)
    def issue(self, actor: Actor, **fields: Any) -> Shown:
        return shown_key(keys.issue_key(**fields, actor=actor))

    @operation(
        _("Revoke"),
        dangerous=True,
        note=_("It stops working at once."),
        offered=lambda key: not key.revoked_at,
    )
    def revoke(self, actor: Actor, key: ApiKey) -> None:
        keys.revoke_key(key, actor=actor)


@admin.register(AuditEvent, site=tenant_site)
class AuditPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(GROUP, 880, "history")
    list_display = ["created_at", "action", "target", "actor"]
    search_fields = ["action", "target", "actor"]
    fields = ["created_at", "action", "target", "actor", "details"]

    def rows(self, actor: Actor) -> QuerySet[AuditEvent]:
        return audit.visible_events(actor)


@admin.register(Event, site=tenant_site)
class EventPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(GROUP, 870, "notifications")
    list_display = ["created_at", "name", "summary"]
    search_fields = ["name", "summary"]
    fields = ["created_at", "name", "summary", "data"]

    def rows(self, actor: Actor) -> QuerySet[Event]:
        return events.visible_events(actor)


@admin.register(Job, site=tenant_site)
class DeadLetterPage(Page):
    permission = Permission.MANAGE_JOBS
    menu = Menu(GROUP, 890, "report")
    list_display = ["kind", "error", "attempts", "dead_at"]
    fields = ["kind", "queue", "payload", "error", "attempts", "created_at", "dead_at"]

    def rows(self, actor: Actor) -> QuerySet[Job]:
        return dead_letters.visible_dead_letters(actor)

    @operation(_("Replay"), note=_("The job runs again, with a fresh set of attempts."))
    def replay(self, actor: Actor, job: Job) -> None:
        dead_letters.replay(job, actor=actor)

    @operation(_("Discard"), dangerous=True, note=_("Its work will never be done."))
    def discard(self, actor: Actor, job: Job) -> None:
        dead_letters.discard(job, actor=actor)


def shown_key(issued: keys.IssuedKey) -> Shown:
    return Shown(_("Copy the key now. It is not shown again."), {_("API key"): issued.secret})
