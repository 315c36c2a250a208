"""A tenant's own budgets. The platform's caps are in `caps.py`."""

from decimal import Decimal

from django.db import IntegrityError, transaction
from django.db.models import QuerySet, TextChoices

from apps.budgets.alerts import alert_on_spending
from apps.budgets.amounts import USD_PLACES, plain
from apps.budgets.features import Feature
from apps.budgets.models import Budget, LedgerEntry, Mode, Unit
from apps.budgets.periods import Period
from apps.budgets.standing import standing_of
from apps.common.errors import Conflict, Forbidden, InvalidInput
from apps.common.lookup import find
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize

MAX_LIMIT = 10**15


def visible_budgets(actor: Actor) -> QuerySet[Budget]:
    authorize(actor, Permission.MANAGE_TENANT)
    return Budget.objects.all()


def visible_ledger(actor: Actor) -> QuerySet[LedgerEntry]:
    authorize(actor, Permission.MANAGE_TENANT)
    return LedgerEntry.objects.all()


@transaction.atomic
def set_budget(
    period: str, unit: str, limit: Decimal | int, *, feature: str = "", mode: str = Mode.REJECT, actor: Actor
) -> Budget:
    """Create a budget, or change the limit of the one with this period, unit, feature and mode."""
    authorize(actor, Permission.MANAGE_TENANT)
    budget = store_budget(period, unit, limit, feature=feature, mode=mode, platform_cap=False)
    audit.record("budget.set", budget, actor=actor, **terms_of(budget))
    return budget


@transaction.atomic
def change_budget(
    budget: Budget, *, limit: Decimal | int | None = None, mode: str | None = None, actor: Actor
) -> Budget:
    budget = _lock_own(budget, actor)
    if limit is not None:
        budget.limit = _check_limit(budget.unit, limit)
    if mode is not None:
        budget.mode = _check_choice(Mode, mode, "mode")
    try:
        budget.save(update_fields=["limit", "mode"])
    except IntegrityError:
        raise Conflict("Another budget already has this period, unit, feature and mode.") from None
    alert_on_spending(standing_of(budget))
    audit.record("budget.changed", budget, actor=actor, **terms_of(budget))
    return budget


@transaction.atomic
def delete_budget(budget: Budget, *, actor: Actor) -> None:
    budget = _lock_own(budget, actor)
    audit.record("budget.deleted", budget, actor=actor, **terms_of(budget))
    budget.delete()


def store_budget(
    period: str, unit: str, limit: Decimal | int, *, feature: str, mode: str, platform_cap: bool
) -> Budget:
    """For callers that have asked the gate and will write the audit event."""
    budget, _ = Budget.objects.update_or_create(
        period=_check_choice(Period, period, "period"),
        unit=_check_choice(Unit, unit, "unit"),
        feature=feature and _check_choice(Feature, feature, "feature"),
        mode=_check_choice(Mode, mode, "mode"),
        platform_cap=platform_cap,
        defaults={"limit": _check_limit(unit, limit)},
    )
    alert_on_spending(standing_of(budget))
    return budget


def terms_of(budget: Budget) -> dict[str, str]:
    limit = f"{plain(budget.limit):f}"
    return {"period": budget.period, budget.unit: limit, "feature": budget.feature, "mode": budget.mode}


def _lock_own(budget: Budget, actor: Actor) -> Budget:
    budget = find(visible_budgets(actor).select_for_update(), budget.id)
    if budget.platform_cap:
        raise Forbidden("This is the platform's cap. Only an operator can change or remove it.")
    return budget


def _check_choice(choices: type[TextChoices], value: str, name: str) -> str:
    if value not in choices.values:
        raise InvalidInput(f"The {name} must be one of: {', '.join(choices.values)}.")
    return str(value)


def _check_limit(unit: str, given: Decimal | int) -> Decimal:
    limit = Decimal(given)
    if not (limit.is_finite() and 0 <= limit <= MAX_LIMIT):
        raise InvalidInput(f"The limit must be between 0 and {MAX_LIMIT:,}.")
    rounded = round(limit, 0 if unit == Unit.TOKENS else USD_PLACES)
    if rounded != limit:
        raise InvalidInput(
            "A limit in tokens must be a whole number."
            if unit == Unit.TOKENS
            else f"A limit in dollars can have at most {USD_PLACES} decimal places."
        )
    return abs(rounded)  # There is a negative zero.
