from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from apps.console import usage
from apps.console.models import TenantUsage
from apps.tenants.access import Actor, Permission
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import actor_of, platform_site


@admin.register(TenantUsage, site=platform_site)
class TenantUsagePage(Page):
    permission = Permission.MANAGE_PLATFORM
    menu = Menu(_("Platform"), 15, "bar_chart", _("Usage"))
    empty = _("Each tenant's conversations, tokens and spend for the month will be here.")
    list_display = fields = ["name", "documents", "conversations", "token_count", "spend", "measured_at"]
    list_display_links = None
    search_fields = ["tenant__name", "tenant__slug"]

    def rows(self, actor: Actor) -> QuerySet[TenantUsage]:
        return usage.visible_usage(actor)

    def list_details(self, request: HttpRequest) -> dict[str, Any]:
        usage.refresh_usage(actor_of(request))
        return {}

    @admin.display(description=_("tenant"), ordering="tenant__name")
    def name(self, row: TenantUsage) -> str:
        url = reverse("admin:tenants_tenant_change", args=[row.tenant_id])
        return format_html('<a class="text-link" href="{}">{}</a>', url, row.tenant.name)

    @admin.display(description=_("tokens"), ordering="tokens")
    def token_count(self, row: TenantUsage) -> str:
        return f"{row.tokens:,}"

    @admin.display(description=_("spend"), ordering="usd")
    def spend(self, row: TenantUsage) -> str:
        return f"${row.usd:,.2f}"
