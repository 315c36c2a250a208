"""A tenant's lead rules: a phrase or an RE2 expression that qualifies or disqualifies a conversation."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict, InvalidInput
from apps.common.lookup import find
from apps.common.tenancy import tenant_key
from apps.common.validation import check_text
from apps.conversations.models import Conversation
from apps.outcomes.models import Lead, LeadRule, Outcome
from apps.outcomes.tracking import announce
from apps.policies.legible import legible
from apps.policies.patterns import Pattern, compile_pattern
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize

MAX_RULES = 50
MAX_PATTERN_CHARACTERS = 1000
TERMS = ("name", "lead", "looks_at", "match", "pattern", "enabled")
_CHOICES = {"lead": Lead, "looks_at": LeadRule.Source, "match": LeadRule.Match}


def qualify(conversation: Conversation, outcome: Outcome, text: str) -> None:
    """Apply the rules to what the customer has just written. Disqualification wins, and is final."""
    if outcome.lead == Lead.DISQUALIFIED:
        return
    rule = _deciding_rule(text, conversation)
    if rule is None or rule.lead == outcome.lead:
        return
    previous = outcome.lead or None
    outcome.lead, outcome.lead_rule = rule.lead, rule.name
    outcome.save()
    name, happened = f"outcome.{rule.lead}", f"was {rule.lead} as a lead"
    announce(conversation, name, happened, lead=rule.lead, previous=previous, rule=rule.name)


def visible_lead_rules(actor: Actor) -> QuerySet[LeadRule]:
    authorize(actor, Permission.MANAGE_TENANT)
    return LeadRule.objects.all()


@transaction.atomic
def add_lead_rule(*, actor: Actor, **terms: Any) -> LeadRule:
    if _locked_rules(actor).count() >= MAX_RULES:
        raise InvalidInput(f"There are already {MAX_RULES} lead rules, which is the limit.")
    return _save(LeadRule(), terms, "lead_rule.added", actor)


@transaction.atomic
def change_lead_rule(rule: LeadRule, *, actor: Actor, **terms: Any) -> LeadRule:
    return _save(find(_locked_rules(actor), rule.id), terms, "lead_rule.changed", actor)


@transaction.atomic
def delete_lead_rule(rule: LeadRule, *, actor: Actor) -> None:
    rule = find(_locked_rules(actor), rule.id)
    audit.record("lead_rule.deleted", rule, actor=actor)
    rule.delete()


def _deciding_rule(text: str, conversation: Conversation) -> LeadRule | None:
    rules = list(LeadRule.objects.filter(enabled=True))
    if not rules:
        return None
    read: dict[str, str] = {
        LeadRule.Source.MESSAGE: legible(text).text,
        LeadRule.Source.EMAIL: legible(conversation.customer.email).text,
    }
    rules.sort(key=lambda rule: rule.lead != Lead.DISQUALIFIED)
    return next((rule for rule in rules if _compiled(rule).whole.search(read[rule.looks_at])), None)


def _compiled(rule: LeadRule) -> Pattern:
    return compile_pattern(rule.pattern, is_regex=rule.match == LeadRule.Match.REGEX)


def _locked_rules(actor: Actor) -> QuerySet[LeadRule]:
    rules = visible_lead_rules(actor)
    lock_until_commit(tenant_key("lead_rules"))
    return rules


def _save(rule: LeadRule, terms: dict[str, Any], action: str, actor: Actor) -> LeadRule:
    for name, value in terms.items():
        if name not in TERMS:
            raise InvalidInput(f"A lead rule has no {name!r}. It has: {', '.join(TERMS)}.")
        if name in _CHOICES and value not in _CHOICES[name].values:
            raise InvalidInput(f"{name!r} must be one of: {', '.join(_CHOICES[name].values)}.")
        setattr(rule, name, str(value) if name in _CHOICES else value)
    rule.name = check_text(rule.name, "name", limit=100).strip()
    check_text(rule.pattern, "pattern", limit=MAX_PATTERN_CHARACTERS)
    _compiled(rule)
    if LeadRule.objects.filter(name=rule.name).exclude(id=rule.id).exists():
        raise Conflict(f"There is already a lead rule named {rule.name!r}.")
    rule.save()
    audit.record(action, rule, actor=actor, terms={name: getattr(rule, name) for name in TERMS})
    return rule
