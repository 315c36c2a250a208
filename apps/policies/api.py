from ninja import Router, Status

from apps.common.rest.pages import paged
from apps.policies import guidance, rules, shapes
from apps.policies.injection import RULE_NAME
from apps.policies.models import Guidance, Rule
from apps.policies.principles import Principle
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires

router = Router(tags=["Policies"])
MANAGE = Requires(Permission.MANAGE_TENANT)
_BUILT_IN_RULE = {
    "id": RULE_NAME,
    "name": RULE_NAME,
    "applies_to": "input",
    "action": "block",
    "built_in": True,
}


@router.get("/policies/rules", auth=MANAGE, response=list[shapes.RuleOut])
@paged
def list_policy_rules(request: ApiRequest) -> list[object]:
    """The built-in prompt-injection rule comes first."""
    return [_BUILT_IN_RULE, *rules.visible_rules(request.auth)]


@router.post("/policies/rules", auth=MANAGE, response={201: shapes.RuleOut})
def add_policy_rule(request: ApiRequest, body: shapes.NewRule) -> Status[Rule]:
    return Status(201, rules.add_rule(**body.model_dump(), actor=request.auth))


@router.get("/policies/rules/{rule_id}", auth=MANAGE, response=shapes.RuleOut)
def get_policy_rule(request: ApiRequest, rule_id: str) -> object:
    return _BUILT_IN_RULE if rule_id == RULE_NAME else rules.find_own_rule(rule_id, actor=request.auth)


@router.patch("/policies/rules/{rule_id}", auth=MANAGE, response=shapes.RuleOut)
def change_policy_rule(request: ApiRequest, rule_id: str, body: shapes.RuleChange) -> Rule:
    rule = rules.find_own_rule(rule_id, actor=request.auth)
    return rules.change_rule(rule, **body.model_dump(exclude_none=True), actor=request.auth)


@router.delete("/policies/rules/{rule_id}", auth=MANAGE, response={204: None})
def delete_policy_rule(request: ApiRequest, rule_id: str) -> Status[None]:
    rules.delete_rule(rules.find_own_rule(rule_id, actor=request.auth), actor=request.auth)
    return Status(204, None)


@router.post("/policies/try", auth=MANAGE, response=shapes.TrialOut)
def try_policy_text(request: ApiRequest, body: shapes.PolicyText) -> rules.Trial:
    """What the rules and redaction would do to a text. Nothing is stored or sent."""
    return rules.try_text(body.text, actor=request.auth)


@router.get("/policies/settings", auth=MANAGE, response=shapes.GuidanceOut)
def get_policy_settings(request: ApiRequest) -> Guidance:
    return guidance.visible_guidance(request.auth)


@router.patch("/policies/settings", auth=MANAGE, response=shapes.GuidanceOut)
def change_policy_settings(request: ApiRequest, body: shapes.GuidanceChange) -> Guidance:
    return guidance.change_guidance(**body.model_dump(), actor=request.auth)


@router.get("/policies/principles", auth=MANAGE, response=list[shapes.PrincipleOut])
@paged
def list_principles(request: ApiRequest) -> list[Principle]:
    return list(guidance.visible_principles(request.auth))


@router.post("/policies/principles", auth=MANAGE, response={201: shapes.PrincipleOut})
def add_principle(request: ApiRequest, body: shapes.PolicyText) -> Status[Principle]:
    return Status(201, guidance.add_principle(body.text, actor=request.auth))


@router.patch("/policies/principles/{principle_number}", auth=MANAGE, response=shapes.PrincipleOut)
def reword_principle(request: ApiRequest, principle_number: str, body: shapes.PolicyText) -> Principle:
    """Only for a principle that the judge alone enforces."""
    return guidance.reword_principle(principle_number, body.text, actor=request.auth)


@router.post("/policies/principles/{principle_number}/restore", auth=MANAGE, response=shapes.PrincipleOut)
def restore_principle(request: ApiRequest, principle_number: str) -> Principle:
    return guidance.restore_principle(principle_number, actor=request.auth)


@router.delete("/policies/principles/{principle_number}", auth=MANAGE, response={204: None})
def delete_principle(request: ApiRequest, principle_number: str) -> Status[None]:
    """Only for a principle that you added."""
    guidance.delete_principle(principle_number, actor=request.auth)
    return Status(204, None)
