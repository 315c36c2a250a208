"""Starting conversations and taking customers' messages, for every surface."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.common.database.compiled import Compiled, Given
from apps.common.database.connections import release_connection
from apps.common.validation import check_text, storable
from apps.conversations import transcript
from apps.conversations.commit import commit_turn
from apps.conversations.decisions import HandOff
from apps.conversations.models import Conversation, Customer, Draft, Handoff, Message, Turn
from apps.conversations.notices import wait_for_notice
from apps.conversations.rollout import Rollout, rollout_of
from apps.conversations.turn import RUN_TURN
from apps.sources.search import check_history
from apps.sources.values import Utterance
from apps.tenants.access import Actor, Permission, authorize


@dataclass(frozen=True)
class CustomerDetails:
    external_id: str = ""
    name: str = ""
    email: str = ""


ANONYMOUS = CustomerDetails()
_MAX_ATTACHMENTS = 10
_WITH_REPLY = Compiled(lambda: Turn.objects.select_related("reply").filter(id=Given("id")))


@transaction.atomic
def start_conversation(
    surface: str,
    *,
    surface_id: UUID | None = None,
    conversation_id: UUID | None = None,
    customer: CustomerDetails = ANONYMOUS,
    scopes: Iterable[str] = (),
    history: Sequence[Utterance] = (),
    language: str = "",
    is_group: bool = False,
    actor: Actor,
) -> Conversation:
    scopes = authorize(actor, Permission.ASK).narrow_to(scopes)
    return Conversation.objects.create(
        id=conversation_id,
        surface=surface,
        surface_id=surface_id,
        customer=_customer(customer),
        scopes=scopes,
        is_group=is_group,
        language=check_text(language, "language", limit=20, required=False),
        supplied_history=[asdict(said) for said in check_history(history)],
    )


@transaction.atomic
def post_message(
    conversation: Conversation,
    text: str,
    *,
    client_id: str = "",
    attachments: Sequence[str] = (),
    is_over_rate: bool = False,
    actor: Actor,
) -> Turn:
    """Store the message with the promise of its turn. A repeated `client_id` gives the first one's turn.

    One that `is_over_rate` is for staff to read: the agent does not answer it, and goes on with what it has.
    """
    authorize(actor, Permission.ASK).narrow_to(conversation.scopes)
    names = [" ".join(storable(name).split())[:100] for name in attachments[:_MAX_ATTACHMENTS]]
    text = Message.standing_for(names) if names and not text.strip() else text
    transcript.check_message(text, client_id)
    conversation = transcript.lock(conversation.id)
    if repeated := transcript.earlier_copy(conversation, Message.Role.USER, client_id):
        return repeated.turn
    handoff = transcript.open_handoff_of(conversation)
    if not is_over_rate:
        _supersede(conversation, handoff)
    turn = conversation.turns.create(
        message=transcript.append(
            conversation, Message.Role.USER, text, client_id=client_id, attachments=names
        ),
        asked_by=actor.stored(),
        deadline=timezone.now() + timedelta(seconds=settings.TENET_TURN_SECONDS),
    )
    if conversation.mode == Conversation.Mode.STAFF:
        transcript.finish(turn, Turn.Result.WITH_STAFF, handoff=handoff)
    elif is_over_rate:
        transcript.finish(turn, Turn.Result.SILENT, reason=Turn.RATE_LIMITED, handoff=handoff)
    elif rollout_of(conversation) == Rollout.PAUSED:
        commit_turn(turn, HandOff(Handoff.Reason.PAUSED))
        turn.refresh_from_db()
    else:
        # No ordering key: an older turn can no longer commit, so there is nothing to wait behind.
        RUN_TURN.enqueue({"turn_id": str(turn.id)})
    return turn


@transaction.atomic
def ask(
    question: str,
    *,
    surface: str,
    history: Sequence[Utterance] = (),
    scopes: Iterable[str] = (),
    actor: Actor,
) -> Turn:
    """One message, in a new conversation."""
    check_question(question)
    conversation = start_conversation(surface, scopes=scopes, history=history, actor=actor)
    return post_message(conversation, question, actor=actor)


def check_question(question: str) -> None:
    check_text(question, "question", limit=settings.TENET_MAX_MESSAGE_CHARACTERS)


def wait_for(turn: Turn) -> Turn:
    """The finished turn. If no worker finishes it by its deadline, it is handed off from here."""
    while not turn.result:
        if timezone.now() >= turn.deadline:
            commit_turn(turn, HandOff(Handoff.Reason.TIMEOUT))
        else:
            release_connection()
            wait_for_notice(turn.id)
        turn = _WITH_REPLY.find(turn.id)
    return turn


def visible_conversations(actor: Actor) -> QuerySet[Conversation]:
    """Replies quote documents, so reading a conversation takes every scope that it has."""
    grant = authorize(actor, Permission.READ_CONVERSATIONS)
    return Conversation.objects.filter(grant.covering(), is_trial=False)


def _supersede(conversation: Conversation, handoff: Handoff | None) -> None:
    for unfinished in conversation.turns.filter(result="", is_acting=False):
        transcript.finish(unfinished, Turn.Result.SILENT, reason=Turn.SUPERSEDED)
    if handoff:
        handoff.drafts.filter(status=Draft.Status.PENDING).update(status=Draft.Status.SUPERSEDED)


def _customer(details: CustomerDetails) -> Customer:
    external_id = check_text(details.external_id, "customer's external id", limit=255, required=False)
    contact = {
        "name": check_text(details.name, "customer's name", limit=200, required=False),
        "email": check_text(details.email, "customer's email address", limit=254, required=False),
    }
    if not external_id:
        return Customer.objects.create(**contact)
    known = {field: value for field, value in contact.items() if value}
    return Customer.objects.update_or_create(external_id=external_id, defaults=known)[0]
