"""A tenant's API keys."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from apps.tenants import keys
from apps.tenants.access import Actor, Permission
from apps.tenants.admin.shared import GROUP, RoleForm, scopes_of
from apps.tenants.console.operations import Shown, operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import tenant_site
from apps.tenants.models import ApiKey


class KeyForm(RoleForm):
    name = forms.CharField(label=_("Name"), help_text=_("What will use it."))
    field_order = ["name"]


@admin.register(ApiKey, site=tenant_site)
class KeyPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(GROUP, 820, "key")
    empty = _("A key lets your own software use the REST API, with the role that you give it.")
    list_display = fields = ["name", "prefix", "role", "held_scopes", "created_at", "revoked_at"]

    def rows(self, actor: Actor) -> QuerySet[ApiKey]:
        return keys.visible_keys(actor)

    @admin.display(description=_("scopes"))
    def held_scopes(self, key: ApiKey) -> object:
        return scopes_of(key)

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


def shown_key(issued: keys.IssuedKey) -> Shown:
    return Shown(_("Copy the key now. It is not shown again."), {_("API key"): issued.secret})
