"""What a tenant has decided, read once for a request. After that nothing here touches the database."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from apps.common.database.compiled import Compiled
from apps.policies import metadata
from apps.policies.injection import RULE_NAME, is_injection
from apps.policies.models import Bars, Guidance, Rule
from apps.policies.principles import BUILT_IN, Principle, with_own
from apps.policies.redaction import Kind, Redactor
from apps.policies.screening import Action, ActiveRule, Moderator, Screening, screen

__all__ = ["Action", "Moderator", "Policy", "Principle", "Screening", "current_policy"]


@dataclass(frozen=True)
class Policy:
    """With no arguments, the policy of a tenant that has changed nothing."""

    input_rules: tuple[ActiveRule, ...] = ()
    output_rules: tuple[ActiveRule, ...] = ()
    tone: str = ""
    escalation: str = ""
    principles: tuple[Principle, ...] = tuple(BUILT_IN.values())
    redacted_kinds: frozenset[Kind] = frozenset(Kind)
    denied_keys: tuple[str, ...] = ()
    memory: bool = True
    bars: Bars = Bars()  # noqa: RUF009 - it is a tuple

    def screen_input(self, text: str) -> Screening:
        injected = is_injection(text)
        own = screen(text, self.input_rules, cut=False)
        return Screening(own.text, Action.BLOCK, (RULE_NAME, *own.rules)) if injected else own

    def redact_input(self, text: str) -> str:
        """The text that `screen_input` gives, without a verdict."""
        return screen(
            text, (rule for rule in self.input_rules if rule.action is Action.REDACT), cut=False
        ).text

    def screen_output(self, text: str) -> Screening:
        return screen(text, self.output_rules, cut=True)

    def moderate_stream(self) -> Moderator:
        return Moderator(self.output_rules)

    def redactor(self) -> Redactor:
        """For what goes to a provider. A trace takes `Redactor()`, which has every kind."""
        return Redactor(self.redacted_kinds)

    def clean_metadata(self, mapping: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
        return metadata.clean_metadata(mapping, self.denied_keys)


_GUIDANCE = Compiled(lambda: Guidance.objects.all())
_RULES = Compiled(lambda: Rule.objects.filter(enabled=True))


def current_policy() -> Policy:
    guidance = _GUIDANCE.first() or Guidance()
    rules = [
        (rule.applies_to, ActiveRule(rule.name, Action(rule.action), rule.compiled()))
        for rule in _RULES.all()
    ]
    return Policy(
        input_rules=tuple(rule for side, rule in rules if side != Rule.Side.OUTPUT),
        output_rules=tuple(rule for side, rule in rules if side != Rule.Side.INPUT),
        tone=guidance.tone,
        escalation=guidance.escalation,
        principles=with_own(guidance.wording),
        redacted_kinds=frozenset(guidance.redact),
        denied_keys=tuple(guidance.denied_keys),
        memory=guidance.memory,
        bars=guidance.bars,
    )
