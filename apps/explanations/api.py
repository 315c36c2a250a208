from typing import Annotated

from ninja import Field, Router

from apps.common.lookup import find
from apps.conversations import inbound
from apps.conversations.shapes import AskIn
from apps.explanations.explain import explain, visible_turns
from apps.explanations.playground import try_question
from apps.explanations.shapes import Explanation
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires

router = Router(tags=["Explanations"])
READ = Requires(Permission.READ_CONVERSATIONS)


class TrialIn(AskIn):
    prompt_versions: dict[str, Annotated[int, Field(ge=1, lt=2**31)]] = Field(
        default={}, description="Versions to use instead of the published ones, by name. For admins."
    )


@router.get("/turns/{turn_id}/explanation", auth=READ, response=Explanation)
def explain_turn(request: ApiRequest, turn_id: str) -> Explanation:
    """What each stage did, each claim with its evidence, and the time and cost."""
    return explain(find(visible_turns(request.auth), turn_id), actor=request.auth)


@router.post("/playground", auth=Requires(Permission.ASK), response=Explanation)
def try_in_playground(request: ApiRequest, body: TrialIn) -> Explanation:
    """A real turn that opens no handoff and counts in no figure."""
    turn = try_question(
        body.question,
        history=body.utterances(),
        scopes=body.scopes,
        prompt_versions=body.prompt_versions,
        actor=request.auth,
    )
    return explain(inbound.wait_for(turn), actor=request.auth)
