from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from apps.secrets import store
from apps.secrets.models import StoredSecret
from apps.tenants.access import Actor, Permission
from apps.tenants.console.forms import ConsoleForm
from apps.tenants.console.operations import operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import platform_site, tenant_site


class ValueForm(ConsoleForm):
    value = forms.CharField(
        label=_("New value"),
        help_text=_("It is encrypted, and is never shown again."),
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


@admin.register(StoredSecret, site=tenant_site)
class SecretPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(_("Models"), 590, "lock")
    empty = _("Keys that you paste into other forms are kept here, encrypted.")
    list_display = fields = ["label", "reference", "changed_at"]
    search_fields = ["label"]

    def rows(self, actor: Actor) -> QuerySet[StoredSecret]:
        return store.visible_secrets(actor)

    @operation(_("Replace value"), ValueForm, note=_("The next call uses the new value."))
    def replace(self, actor: Actor, secret: StoredSecret, value: str) -> StoredSecret:
        return store.replace_secret(secret, value, actor=actor)


@admin.register(StoredSecret, site=platform_site)
class PlatformSecretPage(SecretPage):
    permission = Permission.MANAGE_PLATFORM
