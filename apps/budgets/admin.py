from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from apps.budgets import caps, configuration
from apps.budgets.amounts import in_dollars, plain
from apps.budgets.features import Feature
from apps.budgets.models import Budget, LedgerEntry, Mode, Unit
from apps.budgets.periods import Period
from apps.budgets.standing import Standing, standing_of, standings_of
from apps.tenants.access import SYSTEM, Actor, Permission
from apps.tenants.admin.platform import TenantPage
from apps.tenants.console.forms import ConsoleForm
from apps.tenants.console.operations import operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import platform_site, tenant_site
from apps.tenants.models import Tenant


class LimitForm(ConsoleForm):
    limit = forms.DecimalField(label=_("Limit"))


class BudgetForm(LimitForm):
    mode = forms.ChoiceField(
        label=_("When spent"),
        choices=Mode.choices,
        help_text=_("Reject refuses model calls. Degrade moves them to a cheaper route."),
    )


class NewCapForm(LimitForm):
    unit = forms.ChoiceField(label=_("Unit"), choices=Unit.choices)
    period = forms.ChoiceField(label=_("Period"), choices=Period.choices, help_text=_("In UTC."))
    feature = forms.ChoiceField(
        label=_("Feature"), choices=[("", _("All together")), *Feature.choices], required=False
    )


class NewBudgetForm(BudgetForm, NewCapForm):
    pass


class ChooseCapForm(ConsoleForm):
    cap_id = forms.ChoiceField(label=_("Cap"))

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.fields["cap_id"].choices = self.initial["caps"]  # type: ignore[attr-defined]


def _caps(tenant: Tenant) -> list[Standing]:
    # Django gives a field's method no request. Only an operator can load the tenant that it is given.
    return caps.caps_of(tenant, actor=SYSTEM)


def _is_own(budget: Budget) -> bool:
    return not budget.platform_cap


@admin.register(Budget, site=tenant_site)
class BudgetPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(_("Models"), 540, "savings")
    empty = _("A budget caps what models may use in a day or a month. With none, there is no limit.")
    list_display = fields = ["name", "use", "mode", "set_by"]

    def rows(self, actor: Actor) -> QuerySet[Budget]:
        return configuration.visible_budgets(actor)

    def fetch_for_columns(self, rows: list[Budget]) -> None:
        for standing in standings_of(rows):
            vars(standing.budget)["standing"] = standing

    def initial_for(self, row: Any) -> dict[str, Any]:
        return {"limit": f"{plain(row.limit):f}", "mode": row.mode}

    @admin.display(description=_("budget"))
    def name(self, budget: Budget) -> str:
        return str(budget)

    @admin.display(description=_("this period"))
    def use(self, budget: Budget) -> str:
        standing = vars(budget).get("standing") or standing_of(budget)
        return render_to_string("budgets/use.html", {"standing": standing})

    @admin.display(description=_("set by"))
    def set_by(self, budget: Budget) -> object:
        return _("The platform") if budget.platform_cap else _("This tenant")

    @operation(
        _("Add budget"),
        NewBudgetForm,
        on_row=False,
        note=_("What has already been spent in this period counts towards it."),
    )
    def create(self, actor: Actor, **fields: Any) -> None:
        configuration.set_budget(**fields, actor=actor)

    @operation(_("Edit"), BudgetForm, offered=_is_own)
    def edit(self, actor: Actor, budget: Budget, **fields: Any) -> None:
        configuration.change_budget(budget, **fields, actor=actor)

    @operation(_("Delete"), dangerous=True, offered=_is_own, note=_("What was spent stays counted."))
    def delete(self, actor: Actor, budget: Budget) -> None:
        configuration.delete_budget(budget, actor=actor)


@admin.register(LedgerEntry, site=tenant_site)
class LedgerPage(Page):
    permission = Permission.MANAGE_TENANT
    menu = Menu(_("Models"), 545, "receipt_long", _("Ledger"))
    empty = _("Each model call is entered here, with what it used.")
    list_display = ["created_at", "feature", "tokens", "cost", "usage"]
    list_filter = ["feature", "estimated"]
    fields = [*list_display, "day", "trace_id"]

    def rows(self, actor: Actor) -> QuerySet[LedgerEntry]:
        return configuration.visible_ledger(actor)

    @admin.display(description=_("cost"))
    def cost(self, entry: LedgerEntry) -> object:
        return _("No price") if entry.usd is None else in_dollars(entry.usd)

    @admin.display(description=_("usage"))
    def usage(self, entry: LedgerEntry) -> object:
        return _("Estimated") if entry.estimated else _("Reported")


platform_site.unregister(Tenant)


@admin.register(Tenant, site=platform_site)
class CappedTenantPage(TenantPage):
    """The operator's page for a tenant, with its caps."""

    fields = [*TenantPage.fields, "spending_caps"]

    def initial_for(self, row: Any) -> dict[str, Any]:
        return super().initial_for(row) | {"caps": [(cap.budget.id, cap.budget) for cap in _caps(row)]}

    @admin.display(description=_("spending caps"))
    def spending_caps(self, tenant: Tenant) -> str:
        return render_to_string("budgets/caps.html", {"caps": _caps(tenant)})

    @operation(
        _("Set cap"),
        NewCapForm,
        note=_("Model calls beyond it are refused. It replaces a cap of the same unit, period and feature."),
    )
    def set_cap(self, actor: Actor, tenant: Tenant, **fields: Any) -> Tenant:
        caps.set_cap(tenant, **fields, actor=actor)
        return tenant

    @operation(_("Remove cap"), ChooseCapForm, offered=_caps)
    def remove_cap(self, actor: Actor, tenant: Tenant, cap_id: str) -> Tenant:
        caps.remove_cap(tenant, cap_id, actor=actor)
        return tenant
