from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from apps.surfaces import configuration
from apps.surfaces.models import Surface
from apps.surfaces.widget.embedding import script_tag
from apps.tenants.access import Actor, Permission
from apps.tenants.console.forms import ConsoleForm
from apps.tenants.console.operations import operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import tenant_site


class SurfaceForm(ConsoleForm):
    name = forms.CharField(label=_("Name"))
    enabled = forms.BooleanField(label=_("Enabled"), required=False)


@admin.register(Surface, site=tenant_site)
class SurfacePage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(_("Settings"), 800, "chat_bubble")
    list_display = ["name", "kind", "enabled"]
    fields = ["name", "kind", "enabled", "embed"]

    def rows(self, actor: Actor) -> QuerySet[Surface]:
        return configuration.visible_surfaces(actor)

    @admin.display(description=_("script tag"))
    def embed(self, surface: Surface) -> str:
        return format_html('<code class="tenet-code">{}</code>', script_tag(surface))

    @operation(_("Edit"), SurfaceForm)
    def edit(self, actor: Actor, surface: Surface, **fields: Any) -> Surface:
        return configuration.change_surface(surface, **fields, actor=actor)
