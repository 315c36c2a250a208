"""Adding, changing and trying out a tenant's rules."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict, Forbidden, InvalidInput
from apps.common.lookup import find
from apps.common.tenancy import current_tenant
from apps.common.validation import check_text
from apps.policies.injection import RULE_NAME, is_injection
from apps.policies.models import Rule
from apps.policies.policy import current_policy
from apps.policies.screening import Screening
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize

MAX_RULES = 100
MAX_PATTERN_CHARACTERS = 1000
TERMS = ("name", "pattern", "match", "applies_to", "action", "case_sensitive", "enabled")
_CHOICES = {"match": Rule.Match, "applies_to": Rule.Side, "action": Rule.Effect}


@dataclass(frozen=True)
class Trial:
    input: Screening
    output: Screening
    dropped_if_retrieved: bool
    to_provider: str


def visible_rules(actor: Actor) -> QuerySet[Rule]:
    authorize(actor, Permission.MANAGE_TENANT)
    return Rule.objects.all()


def find_own_rule(rule_id: str, *, actor: Actor) -> Rule:
    rules = visible_rules(actor)
    if rule_id == RULE_NAME:
        raise Forbidden("The prompt-injection rule is built in. It cannot be changed, disabled or deleted.")
    return find(rules, rule_id)


@transaction.atomic
def add_rule(*, actor: Actor, **terms: Any) -> Rule:
    if _locked_rules(actor).count() >= MAX_RULES:
        raise InvalidInput(f"There are already {MAX_RULES} rules, which is the limit. Join or delete some.")
    return _save(Rule(), terms, "rule.added", actor)


@transaction.atomic
def change_rule(rule: Rule, *, actor: Actor, **terms: Any) -> Rule:
    return _save(find(_locked_rules(actor), rule.id), terms, "rule.changed", actor)


@transaction.atomic
def delete_rule(rule: Rule, *, actor: Actor) -> None:
    rule = find(_locked_rules(actor), rule.id)
    audit.record("rule.deleted", rule, actor=actor, terms=_terms_of(rule))
    rule.delete()


def try_text(text: str, *, actor: Actor) -> Trial:
    """What would happen to a text in each place. Nothing is stored or sent."""
    authorize(actor, Permission.MANAGE_TENANT)
    check_text(text, "text", limit=settings.TENET_MAX_MESSAGE_CHARACTERS)
    policy = current_policy()
    as_input = policy.screen_input(text)
    return Trial(
        input=as_input,
        output=policy.screen_output(text),
        dropped_if_retrieved=is_injection(text, retrieved=True),
        to_provider="" if as_input.action.stops else policy.redactor().redact(as_input.text),
    )


def _locked_rules(actor: Actor) -> QuerySet[Rule]:
    rules = visible_rules(actor)
    lock_until_commit(f"rules.{current_tenant().id}")
    return rules


def _save(rule: Rule, terms: dict[str, Any], event: str, actor: Actor) -> Rule:
    for name, value in terms.items():
        if name not in TERMS:
            raise InvalidInput(f"A rule has no {name!r}. It has: {', '.join(TERMS)}.")
        if name in _CHOICES and value not in _CHOICES[name].values:
            raise InvalidInput(f"The {name} must be one of: {', '.join(_CHOICES[name].values)}.")
        setattr(rule, name, value)
    rule.name = check_text(rule.name, "name", limit=100).strip()
    check_text(rule.pattern, "pattern", limit=MAX_PATTERN_CHARACTERS)
    rule.compiled()
    if rule.name.casefold() == RULE_NAME or Rule.objects.filter(name=rule.name).exclude(id=rule.id).exists():
        raise Conflict(f"There is already a rule named {rule.name!r}.")
    rule.save()
    audit.record(event, rule, actor=actor, terms=_terms_of(rule))
    return rule


def _terms_of(rule: Rule) -> dict[str, object]:
    return {name: getattr(rule, name) for name in TERMS}
