"""Requiring two-factor login of the current tenant's members or, outside any tenant, of everyone."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction

from apps.common.tenancy import tenant_id_or_none, tenant_or_none
from apps.tenants import audit
from apps.tenants.access import Actor, authorize, managing_permission, rules_over
from apps.tenants.models import TwoFactorRule, User


@dataclass(frozen=True)
class Requirement:
    required: bool
    required_of_everyone: bool


def requirement(actor: Actor) -> Requirement:
    authorize(actor, managing_permission())
    return _requirement()


@transaction.atomic
def require_two_factor(required: bool, *, actor: Actor) -> Requirement:
    """The gate reads the rule each time, so it holds at once for sessions that are open."""
    authorize(actor, managing_permission())
    whose: dict[str, Any] = {"tenant_id": tenant_id_or_none()}
    if required:
        rule, is_new = TwoFactorRule.objects.get_or_create(**whose)
        if is_new:
            audit.record("two_factor.required", rule, actor=actor)
    else:
        for rule in TwoFactorRule.objects.filter(**whose):
            audit.record("two_factor.made_optional", rule, actor=actor)
            rule.delete()
    return _requirement()


def has_own_rule() -> bool:
    return _requirement().required


def must_enrol(user: User) -> bool:
    """Whether the gate turns the user away here until they have a second factor."""
    tenant = tenant_or_none()
    return (
        not user.has_two_factor and rules_over(tenant, for_operator=user.is_operator and not tenant).exists()
    )


def _requirement() -> Requirement:
    owners = set(rules_over(tenant_or_none()).values_list("tenant", flat=True))
    return Requirement(required=tenant_id_or_none() in owners, required_of_everyone=None in owners)
