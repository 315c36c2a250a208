"""What the agent may propose, and the check of what it does propose. Nothing here runs anything."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from apps.common.errors import InvalidInput, TenetError
from apps.common.json_input import parse_json
from apps.prompts.placeholders import listed
from apps.prompts.schema_parts import object_of
from apps.tools.definitions import ApprovalStep, ToolStep, placed
from apps.tools.models import Tool, Workflow
from apps.tools.parameters import Schema, check_parameters, open_schema
from apps.tools.permits import usable_tools

# Vendors enforce only schemas whose objects are closed, so the parameters travel as JSON text.
INTENT = object_of(
    action={"type": "string"}, params={"type": "string"}, requires_confirmation={"type": "boolean"}
)


@dataclass(frozen=True)
class Offer:
    target: Tool | Workflow
    schema: Schema
    only_reads: bool
    may_wait: bool
    """Somebody has to agree to it, or to one of its steps."""


@dataclass(frozen=True)
class Intent:
    offer: Offer
    params: dict[str, Any]
    requires_confirmation: bool


def offers(allow_list: Sequence[str], *, scopes: Iterable[str], knows_customer: bool) -> dict[str, Offer]:
    """Those on the list that could run to their end for this caller."""
    if not allow_list:
        return {}
    tools = {
        tool.action: Offer(
            tool, open_schema(tool), tool.effect == Tool.Effect.READS, tool.access != Tool.Access.ALLOWED
        )
        for tool in usable_tools(scopes)
        if knows_customer or Tool.Binding.CUSTOMER_ID not in tool.bindings.values()
    }
    named = Workflow.objects.filter(name__in=[action.partition("/")[2] for action in allow_list])
    possible = tools | {each.action: offer for each in named if (offer := _offer_of(each, tools))}
    return {action: possible[action] for action in allow_list if action in possible}


def read_intent(proposed: Mapping[str, Any], offered: Mapping[str, Offer]) -> Intent:
    """`proposed` fits `INTENT`."""
    offer = offered.get(proposed["action"])
    if offer is None:
        raise InvalidInput(f"The action {proposed['action'][:100]!r} is not listed. Use {listed(offered)}.")
    try:
        params = parse_json(proposed["params"].strip() or "{}", max_depth=settings.TENET_MAX_JSON_DEPTH)
    except TenetError:
        params = None
    if not isinstance(params, dict):
        raise InvalidInput("The params are not a JSON object.")
    # Models write null for what they lack.
    params = {name: value for name, value in params.items() if value is not None}
    check_parameters(params, offer.schema | {"additionalProperties": False})
    return Intent(offer, params, proposed["requires_confirmation"])


def _offer_of(workflow: Workflow, tools: Mapping[str, Offer]) -> Offer | None:
    steps = [step for _, step in placed(workflow.steps)]
    used = [step.tool for step in steps if isinstance(step, ToolStep)]
    if not tools.keys() >= set(used):
        return None
    asks = any(isinstance(step, ApprovalStep) for step in steps)
    only_reads = all(tools[name].only_reads for name in used)
    return Offer(workflow, workflow.input_schema, only_reads, asks or any(tools[n].may_wait for n in used))
