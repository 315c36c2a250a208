from datetime import date

from django.db.models import QuerySet
from ninja import Router, Status

from apps.budgets import caps, configuration
from apps.budgets.features import Feature
from apps.budgets.models import LedgerEntry
from apps.budgets.shapes import BudgetChange, BudgetOut, LedgerEntryOut, NewBudget, NewCap
from apps.budgets.standing import standing_of, standings_of
from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires
from apps.tenants.api.platform import get_tenant

router = Router(tags=["Budgets"])
platform_router = Router(tags=["Platform"])
MANAGE = Requires(Permission.MANAGE_TENANT)
OPERATOR = Requires(Permission.MANAGE_PLATFORM)


@router.post("/budgets", auth=MANAGE, response={201: BudgetOut})
def set_budget(request: ApiRequest, body: NewBudget) -> Status[BudgetOut]:
    """The same period, unit, feature and mode again changes that budget's limit."""
    budget = configuration.set_budget(
        body.period, *body.limit(), feature=body.feature or "", mode=body.mode, actor=request.auth
    )
    return Status(201, BudgetOut.of(standing_of(budget)))


@router.get("/budgets", auth=MANAGE, response=list[BudgetOut])
@paged
def list_budgets(request: ApiRequest) -> list[BudgetOut]:
    """The platform's caps are listed too."""
    return [BudgetOut.of(standing) for standing in standings_of(configuration.visible_budgets(request.auth))]


@router.get("/budgets/ledger", auth=MANAGE, response=list[LedgerEntryOut])
@paged
def list_ledger(
    request: ApiRequest, feature: Feature | None = None, since: date = date.min, until: date = date.max
) -> QuerySet[LedgerEntry]:
    """What each call spent, newest first. `since` and `until` are days in UTC, and both are included."""
    entries = configuration.visible_ledger(request.auth).filter(day__range=(since, until))
    return entries.filter(feature=feature) if feature else entries


@router.get("/budgets/{budget_id}", auth=MANAGE, response=BudgetOut)
def get_budget(request: ApiRequest, budget_id: str) -> BudgetOut:
    return BudgetOut.of(standing_of(find(configuration.visible_budgets(request.auth), budget_id)))


@router.patch("/budgets/{budget_id}", auth=MANAGE, response=BudgetOut)
def change_budget(request: ApiRequest, budget_id: str, body: BudgetChange) -> BudgetOut:
    """Changes the limit, the mode or both."""
    budget = find(configuration.visible_budgets(request.auth), budget_id)
    budget = configuration.change_budget(
        budget, limit=body.limit_for(budget), mode=body.mode, actor=request.auth
    )
    return BudgetOut.of(standing_of(budget))


@router.delete("/budgets/{budget_id}", auth=MANAGE, response={204: None})
def delete_budget(request: ApiRequest, budget_id: str) -> Status[None]:
    """What was spent stays counted."""
    budget = find(configuration.visible_budgets(request.auth), budget_id)
    configuration.delete_budget(budget, actor=request.auth)
    return Status(204, None)


@platform_router.post("/tenants/{slug}/budgets", auth=OPERATOR, response={201: BudgetOut})
def set_cap(request: ApiRequest, slug: str, body: NewCap) -> Status[BudgetOut]:
    """A cap that the tenant cannot change. The same period, unit and feature again changes its limit."""
    tenant = get_tenant(request, slug)
    cap = caps.set_cap(tenant, body.period, *body.limit(), feature=body.feature or "", actor=request.auth)
    return Status(201, BudgetOut.of(cap))


@platform_router.get("/tenants/{slug}/budgets", auth=OPERATOR, response=list[BudgetOut])
@paged
def list_caps(request: ApiRequest, slug: str) -> list[BudgetOut]:
    return [BudgetOut.of(cap) for cap in caps.caps_of(get_tenant(request, slug), actor=request.auth)]


@platform_router.delete("/tenants/{slug}/budgets/{budget_id}", auth=OPERATOR, response={204: None})
def remove_cap(request: ApiRequest, slug: str, budget_id: str) -> Status[None]:
    caps.remove_cap(get_tenant(request, slug), budget_id, actor=request.auth)
    return Status(204, None)
