import json
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from apps.common.errors import InvalidInput, TenetError
from apps.inference import providers, routes, traces
from apps.inference.adapters import KINDS
from apps.inference.checkup import check_connection
from apps.inference.forms import CheckupForm, NewProviderForm, NewRouteForm, ProviderForm, RouteForm
from apps.inference.models import DailyUsage, Provider, Route, Trace
from apps.tenants.access import Actor, Permission
from apps.tenants.console.badges import badge
from apps.tenants.console.operations import Shown, operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import platform_site, tenant_site

GROUP = _("Models")


@admin.register(Provider, site=tenant_site)
class ProviderPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(GROUP, 510, "dns")
    empty = _("A provider is a vendor or server of models. With none, the agent quotes your sources.")
    list_display = ["name", "kind_label", "base_url", "updated_at"]
    fields = ["name", "kind_label", "base_url", "credential", "options", "prices", "updated_at"]
    list_after_template = "inference/shared_providers.html"

    def rows(self, actor: Actor) -> QuerySet[Provider]:
        return providers.own_providers(actor)

    def initial_for(self, row: Any) -> dict[str, Any]:
        return {"base_url": row.base_url, "options": row.options or None, "prices": row.prices or None}

    def shared(self) -> list[tuple[str, str]]:
        return [(provider.name, KINDS[provider.kind].label) for provider in providers.shared_providers()]

    @admin.display(description=_("kind"))
    def kind_label(self, provider: Provider) -> str:
        return KINDS[provider.kind].label

    @operation(_("Add provider"), NewProviderForm, on_row=False)
    def add(self, actor: Actor, **fields: Any) -> Provider:
        return providers.add_provider(**fields, actor=actor)

    @operation(_("Test connection"), CheckupForm, note=_("Makes one tiny call to the model."))
    def test(self, actor: Actor, provider: Provider, **fields: Any) -> Shown:
        checkup = check_connection(provider, **fields, actor=actor)
        if not checkup.ok:
            raise TenetError(checkup.detail)
        return Shown(checkup.detail, {})

    @operation(_("Edit"), ProviderForm)
    def edit(self, actor: Actor, provider: Provider, credential: str, **fields: Any) -> Provider:
        return providers.change_provider(provider, credential=credential or None, **fields, actor=actor)

    @operation(_("Delete"), dangerous=True, note=_("Its stored key is deleted with it."))
    def delete(self, actor: Actor, provider: Provider) -> None:
        providers.delete_provider(provider, actor=actor)


@admin.register(Provider, site=platform_site)
class SharedProviderPage(ProviderPage):
    permission = Permission.MANAGE_PLATFORM
    menu = Menu(GROUP, 510, "dns", _("Shared providers"))


@admin.register(Route, site=tenant_site)
class RoutePage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(GROUP, 520, "alt_route")
    empty = _("A route names the models that do a job. Route “answer” to have a model write the replies.")
    list_display = ["feature", "chain", "stronger_chain", "degraded_chain"]
    fields = [*list_display, "timeout_seconds", "retries", "updated_at"]

    def rows(self, actor: Actor) -> QuerySet[Route]:
        return routes.visible_routes(actor)

    def initial_for(self, row: Any) -> dict[str, Any]:
        chains = {
            "models": row.chain,
            "stronger_models": row.stronger_chain,
            "degraded_models": row.degraded_chain,
        }
        return {**vars(row), **chains}

    @operation(_("Add route"), NewRouteForm, on_row=False)
    def add(self, actor: Actor, feature: str, **fields: Any) -> Route:
        if routes.visible_routes(actor).filter(feature=feature).exists():
            raise InvalidInput(f"There is already a route for {feature}. Edit that one.")
        return routes.set_route(feature, **fields, actor=actor)

    @operation(_("Edit"), RouteForm)
    def edit(self, actor: Actor, route: Route, **fields: Any) -> Route:
        return routes.set_route(route.feature, **fields, actor=actor)

    @operation(_("Delete"), dangerous=True, note=_("With no answer route, the local answerer takes over."))
    def delete(self, actor: Actor, route: Route) -> None:
        routes.delete_route(route, actor=actor)


class CostPage(Page):
    permission = Permission.MANAGE_TENANT

    @admin.display(description=_("cost"))
    def cost(self, row: Trace | DailyUsage) -> object:
        return _("No price") if row.usd is None else f"${row.usd:,.6f}"


@admin.register(Trace, site=tenant_site)
class TracePage(CostPage):
    menu = Menu(GROUP, 580, "timeline")
    empty = _("Each call to a model is kept here, with personal data redacted.")
    list_display = ["created_at", "feature", "model", "state", "tokens", "cost", "latency_ms", "cache"]
    list_filter = ["status", "feature", "degraded"]
    search_fields = ["=id", "=turn_id", "model"]
    fields = ["created_at"]
    change_form_template = "inference/trace.html"

    def rows(self, actor: Actor) -> QuerySet[Trace]:
        return traces.visible_traces(actor).defer("messages", "reply")

    def details(self, request: HttpRequest, row: Trace) -> dict[str, Any]:
        found = {_("Verdicts"): row.verdicts, _("Redactions"): row.redactions, _("Metadata"): row.metadata}
        notes = {
            title: json.dumps(value, indent=2, ensure_ascii=False) for title, value in found.items() if value
        }
        return {"trace": row, "notes": notes, "cost": self.cost(row)}

    @badge(
        _("status"),
        {
            "ok": "success",
            "failed": "danger",
            **dict.fromkeys(["blocked", "over_budget", "cancelled"], "warning"),
        },
    )
    def state(self, trace: Trace) -> tuple[str, str]:
        return trace.status, trace.get_status_display()

    @admin.display(description=_("tokens in / out"))
    def tokens(self, trace: Trace) -> str:
        about = "~" if trace.usage.get("estimated") else ""
        return f"{about}{trace.usage.get('input_tokens', 0):,} / {trace.usage.get('output_tokens', 0):,}"


@admin.register(DailyUsage, site=tenant_site)
class UsagePage(CostPage):
    menu = Menu(GROUP, 585, "bar_chart")
    empty = _("Calls, tokens and cost, for each day, feature and model.")
    list_display = fields = [
        *("day", "feature", "model", "requests", "failures", "cache_hits"),
        *("input_tokens", "output_tokens", "cost", "unpriced"),
    ]
    list_filter = ["feature"]

    def rows(self, actor: Actor) -> QuerySet[DailyUsage]:
        return traces.visible_usage(actor)
