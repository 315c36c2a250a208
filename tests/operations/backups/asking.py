from apps.conversations import inbound
from apps.conversations.shapes import TurnOut
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM


def answer_to(question):
    """Inside a tenant."""
    turn = inbound.ask(question, surface="cli", scopes=(), actor=SYSTEM)
    drain("turns")
    turn.refresh_from_db()
    said = TurnOut.from_orm(turn).model_dump(mode="json")
    cited = [[each["document_id"], each["quote"]] for each in said["citations"]]
    return {"result": said["result"], "text": said["text"], "citations": cited}
