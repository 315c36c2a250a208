from typing import Any

from django import template
from django.utils.translation import gettext as _

from apps.conversations.models import Handoff, Turn
from apps.explanations.explain import explain
from apps.explanations.shapes import Explanation, Step
from apps.tenants.console.sites import actor_of

register = template.Library()

_BRIEF_PASSAGES = 4


@register.inclusion_tag("explanations/brief.html", takes_context=True)
def why_it_stopped(context: template.RequestContext, turn: Turn | None) -> dict[str, Any]:
    """What someone who takes over needs: the cause, the last rejected draft and the nearest passages."""
    if not turn:
        return {}
    why = explain(turn, actor=actor_of(context.request))
    latest_first = why.steps[::-1]
    rejected = next((step for step in latest_first if step.failed and step.claims), None)
    return {
        "why": why,
        "rejected": rejected,
        "last": None if rejected else next(iter(latest_first), None),
        "errors": list(dict.fromkeys(step.error for step in why.steps if step.error)),
        "passages": next((step.passages for step in latest_first if step.passages), [])[:_BRIEF_PASSAGES],
    }


@register.filter
def result_label(result: str) -> str:
    return str(Turn.Result(result).label)


@register.filter
def reason_label(reason: str | None) -> str:
    if reason == Turn.SUPERSEDED:
        return _("A newer message came first")
    if reason == Turn.RATE_LIMITED:
        return _("Too many messages in a minute")
    if reason == Turn.REJECTED:
        return _("Staff rejected the action")
    return str(dict(Handoff.Reason.choices).get(reason or "", reason or ""))


@register.filter
def stage_label(name: str) -> str:
    labels = {
        "screen": _("Screening"),
        "intent": _("Intent"),
        "recall": _("Memory"),
        "approved": _("Approved answers"),
        "rewrite": _("Rewrite"),
        "retrieve": _("Retrieval"),
        "draft": _("Draft"),
        "action": _("Action"),
        "verify": _("Verification"),
        "repair": _("Repair"),
        "moderate": _("Moderation"),
        "keyword": _("Keywords"),
        "dense": _("Meaning"),
        "fused": _("Fused"),
        "reranked": _("Reranked"),
    }
    return labels.get(name, name)


@register.filter
def duration(ms: float) -> str:
    return f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1000:.1f} s"


@register.simple_tag
def bar_style(why: Explanation, step: Step) -> str:
    """Its place on a line that spans all the steps."""
    whole = sum(each.ms for each in why.steps) or 1
    position = next(index for index, each in enumerate(why.steps) if each is step)
    start = sum(each.ms for each in why.steps[:position])
    return f"margin-left: {min(100 * start / whole, 99):.1f}%; width: {100 * step.ms / whole:.1f}%"
