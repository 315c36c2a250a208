"""A judge model's verdict on a rubric. It takes the live route, so that two runs have one judge."""

import json

from apps.budgets.features import Feature
from apps.common.errors import InvalidInput
from apps.evals.cases import CaseTurn
from apps.evals.prompts import RUBRIC
from apps.inference import gateway
from apps.inference.calls import Call, Verbatim
from apps.inference.contract import Message
from apps.inference.routes import route_for
from apps.prompts.schema_parts import object_of

_VERDICT = object_of(reason={"type": "string"}, met={"type": "boolean"})


def check_for_a_judge() -> None:
    if route_for(Feature.JUDGE, RUBRIC.name) is None:
        raise InvalidInput(f"A rubric needs a model. Add a route for judge, or for prompt:{RUBRIC.name}.")


def objection_to(reply: str, expected: CaseTurn) -> str:
    """Empty if the rubric is met."""
    version, rendered = RUBRIC.render({})
    shown = json.dumps({"asked": expected.question or expected.variables, "reply": reply}, ensure_ascii=False)
    messages = (
        Verbatim("system", rendered.system),
        Message("user", f"Rubric:\n{expected.rubric}"),
        Message("user", shown),
    )
    call = Call(
        Feature.JUDGE,
        messages,
        prompt=version,
        schema=_VERDICT,
        max_tokens=400,
        temperature=0,
        applies_rules=False,
    )
    verdict = gateway.complete(call).output
    return "" if verdict["met"] else f"The rubric is not met: {verdict['reason'].strip()}"
