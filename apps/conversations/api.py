from django.db.models import Q, QuerySet
from ninja import Router, Status

from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.conversations import drafts, handoffs, inbound, shapes
from apps.conversations.models import Conversation, Draft, Handoff, Message, Turn
from apps.conversations.search import matching
from apps.inference.api.idempotency import idempotent
from apps.sources.api.approved import AnswerOut
from apps.sources.models import ApprovedAnswer
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires
from apps.tenants.models import User

router = Router(tags=["Conversations"])
ASK = Requires(Permission.ASK)
READ = Requires(Permission.READ_CONVERSATIONS)
WORK = Requires(Permission.WORK_HANDOFFS)
SURFACE = "api"


@router.post("/ask", auth=ASK, response=shapes.TurnOut)
@idempotent
def ask(request: ApiRequest, body: shapes.AskIn) -> Turn:
    """One turn, in a new conversation."""
    turn = inbound.ask(
        body.question, surface=SURFACE, history=body.utterances(), scopes=body.scopes, actor=request.auth
    )
    return inbound.wait_for(turn)


@router.post("/conversations", auth=ASK, response={201: shapes.ConversationOut})
def start_conversation(
    request: ApiRequest,
    body: shapes.ConversationIn = shapes.ConversationIn(),  # noqa: B008 - makes the body optional
) -> Status[Conversation]:
    customer = inbound.CustomerDetails(**body.customer.model_dump())
    return Status(
        201, inbound.start_conversation(SURFACE, customer=customer, scopes=body.scopes, actor=request.auth)
    )


@router.get("/conversations", auth=READ, response=list[shapes.ConversationOut])
@paged
def list_conversations(request: ApiRequest, search: str = "") -> QuerySet[Conversation]:
    """Latest first. `search` looks in messages, and in the customer's name, email address and id."""
    return inbound.visible_conversations(request.auth).filter(matching(search)).select_related("customer")


@router.get("/conversations/{conversation_id}", auth=READ, response=shapes.ConversationOut)
def get_conversation(request: ApiRequest, conversation_id: str) -> Conversation:
    return find(inbound.visible_conversations(request.auth), conversation_id)


@router.post(
    "/conversations/{conversation_id}/messages", auth=ASK, response={200: shapes.TurnOut, 202: shapes.TurnOut}
)
@idempotent
def post_message(request: ApiRequest, conversation_id: str, body: shapes.MessageIn) -> Status[Turn]:
    """The customer's next message."""
    conversation = get_conversation(request, conversation_id)
    turn = inbound.post_message(conversation, body.text, client_id=body.client_id, actor=request.auth)
    return Status(200, inbound.wait_for(turn)) if body.wait else Status(202, turn)


@router.get("/conversations/{conversation_id}/messages", auth=READ, response=list[shapes.MessageOut])
@paged
def list_messages(request: ApiRequest, conversation_id: str) -> QuerySet[Message]:
    return get_conversation(request, conversation_id).messages.all()


@router.post("/conversations/{conversation_id}/reply", auth=WORK, response={201: shapes.MessageOut})
def reply_as_staff(request: ApiRequest, conversation_id: str, body: shapes.ReplyIn) -> Status[Message]:
    """Replies as staff and takes over, opening a handoff if there is none."""
    conversation = get_conversation(request, conversation_id)
    return Status(201, handoffs.reply_as_staff(conversation, **body.model_dump(), actor=request.auth))


@router.post(
    "/conversations/{conversation_id}/messages/{message_id}/approved-answer",
    auth=Requires(Permission.WRITE_ANSWERS),
    response={201: AnswerOut},
)
def propose_answer(request: ApiRequest, conversation_id: str, message_id: str) -> Status[ApprovedAnswer]:
    """Makes a draft approved answer of a staff reply. It is not used until it has been reviewed."""
    reply = find(get_conversation(request, conversation_id).messages.all(), message_id)
    return Status(201, handoffs.propose_answer(reply, actor=request.auth))


@router.get("/conversations/{conversation_id}/turns", auth=READ, response=list[shapes.TurnOut])
@paged
def list_turns(request: ApiRequest, conversation_id: str) -> QuerySet[Turn]:
    """What became of each customer message, oldest first."""
    return get_conversation(request, conversation_id).turns.select_related("reply")


@router.get("/handoffs", auth=READ, response=list[shapes.HandoffOut])
@paged
def list_handoffs(
    request: ApiRequest, status: Handoff.Status | None = None, assignee: str = "", search: str = ""
) -> QuerySet[Handoff]:
    """Newest first. `assignee` is a member's email address, or `none`."""
    found = handoffs.visible_handoffs(request.auth).filter(matching(search, through="conversation__"))
    if assignee:
        found = found.filter(
            handoffs.unclaimed() if assignee == "none" else Q(assignee__email=assignee.lower())
        )
    return (found.filter(status=status) if status else found).select_related("assignee")


@router.get("/handoffs/{handoff_id}", auth=READ, response=shapes.HandoffOut)
def get_handoff(request: ApiRequest, handoff_id: str) -> Handoff:
    return find(handoffs.visible_handoffs(request.auth), handoff_id)


@router.post("/handoffs/{handoff_id}/reply", auth=WORK, response={201: shapes.MessageOut})
def reply_to_handoff(request: ApiRequest, handoff_id: str, body: shapes.ReplyIn) -> Status[Message]:
    """Replies as staff. The agent then stays silent until it is handed back or closed."""
    handoff = get_handoff(request, handoff_id)
    return Status(201, handoffs.reply_to_handoff(handoff, **body.model_dump(), actor=request.auth))


@router.post("/handoffs/{handoff_id}/close", auth=WORK, response=shapes.HandoffOut)
def close_handoff(request: ApiRequest, handoff_id: str) -> Handoff:
    """Hands the conversation back to the agent."""
    handoffs.close_handoff(get_handoff(request, handoff_id), actor=request.auth)
    return get_handoff(request, handoff_id)


@router.get("/handoffs/{handoff_id}/assignees", auth=WORK, response=list[shapes.StaffOut])
@paged
def list_assignees(request: ApiRequest, handoff_id: str) -> QuerySet[User]:
    """The members to whom it can be assigned."""
    return handoffs.staff_for(get_handoff(request, handoff_id).conversation.scopes)


@router.post("/handoffs/{handoff_id}/claim", auth=WORK, response=shapes.HandoffOut)
def claim_handoff(request: ApiRequest, handoff_id: str, body: shapes.AssigneeIn) -> Handoff:
    """Takes it for a member and silences the agent. 409 if somebody else has it."""
    handoffs.claim_handoff(get_handoff(request, handoff_id), assignee=body.assignee, actor=request.auth)
    return get_handoff(request, handoff_id)


@router.post("/handoffs/{handoff_id}/assign", auth=WORK, response=shapes.HandoffOut)
def assign_handoff(request: ApiRequest, handoff_id: str, body: shapes.AssigneeIn) -> Handoff:
    """Gives it to a member, whoever has it now. With no `assignee` it returns to the queue."""
    handoffs.assign_handoff(get_handoff(request, handoff_id), body.assignee, actor=request.auth)
    return get_handoff(request, handoff_id)


@router.post("/handoffs/{handoff_id}/hand-back", auth=WORK, response=shapes.HandoffOut)
def hand_back(request: ApiRequest, handoff_id: str) -> Handoff:
    """The agent answers again, and the handoff stays open."""
    handoffs.hand_back(get_handoff(request, handoff_id), actor=request.auth)
    return get_handoff(request, handoff_id)


@router.get("/drafts", auth=READ, response=list[shapes.DraftOut])
@paged
def list_drafts(request: ApiRequest, status: Draft.Status | None = None) -> QuerySet[Draft]:
    """Replies that draft-only surfaces have held, oldest first."""
    visible = drafts.visible_drafts(request.auth)
    return visible.filter(status=status) if status else visible


@router.get("/drafts/{draft_id}", auth=READ, response=shapes.DraftOut)
def get_draft(request: ApiRequest, draft_id: str) -> Draft:
    return find(drafts.visible_drafts(request.auth), draft_id)


@router.post("/drafts/{draft_id}/approve", auth=WORK, response=shapes.DraftOut)
def approve_draft(
    request: ApiRequest,
    draft_id: str,
    body: shapes.ApprovalIn = shapes.ApprovalIn(),  # noqa: B008 - makes the body optional
) -> Draft:
    """Sends it. 409 if the customer has written again, or a cited document has changed."""
    drafts.approve_draft(get_draft(request, draft_id), text=body.text, actor=request.auth)
    return get_draft(request, draft_id)


@router.post("/drafts/{draft_id}/discard", auth=WORK, response=shapes.DraftOut)
def discard_draft(request: ApiRequest, draft_id: str) -> Draft:
    """The handoff stays open for a reply by staff."""
    drafts.discard_draft(get_draft(request, draft_id), actor=request.auth)
    return get_draft(request, draft_id)
