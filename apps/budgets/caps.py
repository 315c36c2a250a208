"""The platform's caps: budgets that always reject, and that only an operator can change."""

from decimal import Decimal

from django.db import transaction
from django.db.models import QuerySet

from apps.budgets.configuration import store_budget, terms_of
from apps.budgets.models import Budget, Mode
from apps.budgets.standing import Standing, standing_of, standings_of
from apps.common.lookup import find
from apps.common.tenancy import enter_tenant, outside_tenants
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize
from apps.tenants.models import Tenant


def caps_of(tenant: Tenant, *, actor: Actor) -> list[Standing]:
    with enter_tenant(tenant):
        return standings_of(_visible_caps(actor))


@transaction.atomic
def set_cap(
    tenant: Tenant, period: str, unit: str, limit: Decimal | int, *, feature: str = "", actor: Actor
) -> Standing:
    """Create a cap, or change the limit of the one with this period, unit and feature."""
    authorize(actor, Permission.MANAGE_PLATFORM)
    with enter_tenant(tenant):
        cap = store_budget(period, unit, limit, feature=feature, mode=Mode.REJECT, platform_cap=True)
        _record_in_both_logs("cap.set", cap, tenant, actor)
        return standing_of(cap)


@transaction.atomic
def remove_cap(tenant: Tenant, cap_id: str, *, actor: Actor) -> None:
    with enter_tenant(tenant):
        cap = find(_visible_caps(actor).select_for_update(), cap_id)
        _record_in_both_logs("cap.removed", cap, tenant, actor)
        cap.delete()


def _visible_caps(actor: Actor) -> QuerySet[Budget]:
    authorize(actor, Permission.MANAGE_PLATFORM)
    return Budget.objects.filter(platform_cap=True)


def _record_in_both_logs(action: str, cap: Budget, tenant: Tenant, actor: Actor) -> None:
    audit.record(action, cap, actor=actor, **terms_of(cap))
    with outside_tenants():
        audit.record(action, cap, actor=actor, label=f"{tenant.slug}: {cap}", **terms_of(cap))
