"""Brings a conversation up to date with its ticket. It may run any number of times."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from itertools import takewhile

from django.conf import settings as django_settings
from django.db import transaction
from django.utils import timezone

from apps.common.database.connections import lock_until_commit
from apps.common.tenancy import tenant_key
from apps.common.validation import INVISIBLE, storable
from apps.conversations import transcript
from apps.conversations.handoffs import close_handoff, hand_back, reply_as_staff
from apps.conversations.inbound import CustomerDetails, post_message, start_conversation
from apps.conversations.models import Conversation, Message, Turn
from apps.conversations.rollout import Rollout, rollout_of
from apps.helpdesks import emails, markers
from apps.helpdesks.forgetting import forgotten_comments
from apps.helpdesks.models import Ticket
from apps.helpdesks.settings import HelpDeskSettings
from apps.helpdesks.values import Author, Comment, RemoteTicket
from apps.surfaces.bridge.parts import split
from apps.surfaces.bridge.values import Place
from apps.surfaces.models import Send, Surface
from apps.tenants.access import SYSTEM, Actor

MAX_AT_ONCE = 100
"""Of a ticket with a long history, the conversation gets the latest comments."""
TOO_OLD_TO_ANSWER = timedelta(days=1)
_SHORTEST_AUTOMATIC_REPLY = 40
_FROM_A_TICKET = "ticket:"


def came_from_a_ticket(message: Message, ticket: Ticket | None = None) -> bool:
    return message.client_id.startswith(f"{_FROM_A_TICKET}{ticket.id.hex if ticket else ''}")


@transaction.atomic
def catch_up(surface: Surface, settings: HelpDeskSettings, remote: RemoteTicket) -> None:
    lock_until_commit(tenant_key("ticket", surface.id, ascii(remote.id)))
    actor = replace(SYSTEM, label=surface.name)
    ticket = surface.tickets.filter(remote_id=remote.id).first() or _adopt(surface, settings, remote, actor)
    if ticket is None:
        return
    conversation = transcript.lock(ticket.conversation_id)
    sent = surface.sends.filter(conversation=conversation).values_list("id", flat=True)
    others = [*markers.of_others(remote.comments, {markers.marker_of(each.hex) for each in sent})]
    waiting, seen = _waiting(remote, others), set(ticket.seen)
    for comment in [each for each in others if each.is_public and each.id not in seen][-MAX_AT_ONCE:]:
        if ticket.handoff_id and comment is remote.comments[0]:
            continue  # The transcript, even if somebody has edited its marker away.
        if comment.author is Author.STAFF:
            _take_staff_reply(ticket, comment, actor)
        elif comment.author is Author.CUSTOMER and ticket.handoff_id is None and settings.answer_tickets:
            _take_question(ticket, comment, remote, actor, is_waiting=comment in waiting)
    ticket.seen += [each.id for each in remote.comments if each.is_public and each.id not in seen]
    ticket.save(update_fields=["seen", "handoff"])
    handoff = ticket.handoff or transcript.open_handoff_of(conversation)
    if remote.is_closed and handoff:
        close_handoff(handoff, actor=actor)


def _waiting(remote: RemoteTicket, comments: Sequence[Comment]) -> list[Comment]:
    """What the customer has said lately, and since staff last replied."""
    public = (each for each in reversed(comments) if each.is_public and not remote.is_closed)
    return [
        each
        for each in takewhile(lambda each: each.author is not Author.STAFF, public)
        if each.author is Author.CUSTOMER
        and (each.written_at is None or timezone.now() - each.written_at < TOO_OLD_TO_ANSWER)
    ]


def _adopt(surface: Surface, settings: HelpDeskSettings, remote: RemoteTicket, actor: Actor) -> Ticket | None:
    description = remote.comments[0].text if remote.comments else ""
    if opened := _opened_by_tenet(surface, description):
        opened.remote_id = remote.id
        opened.save(update_fields=["remote_id"])
        return opened
    is_tenets = markers.ends_in_one(emails.without_thread(description))
    forgotten = forgotten_comments(surface, remote)
    is_waiting = any(each.id not in forgotten for each in _waiting(remote, remote.comments))
    if is_tenets or not settings.answer_tickets or not is_waiting:
        return None
    # An email's sender is not authenticated, so the requester is no known customer.
    customer = CustomerDetails(
        "", storable(remote.requester_name)[:200], storable(remote.requester_email)[:254]
    )
    conversation = start_conversation(
        surface.kind, surface_id=surface.id, customer=customer, scopes=settings.scopes, actor=actor
    )
    surface.threads.create(conversation=conversation, key=remote.id[:64], place=asdict(Place(remote.id)))
    return surface.tickets.create(conversation=conversation, remote_id=remote.id, seen=sorted(forgotten))


def _opened_by_tenet(surface: Surface, description: str) -> Ticket | None:
    """Its webhook can come before the answer to the call that opened it, or in place of that answer."""
    if found := markers.markers_in(description):
        for send in surface.sends.exclude(status=Send.Status.SENT).filter(body__has_key="opens_as"):
            if markers.marker_of(send.id.hex) == found[-1]:
                return surface.tickets.filter(id=send.body["ticket"], remote_id="").first()
    return None


def _take_question(
    ticket: Ticket, comment: Comment, remote: RemoteTicket, actor: Actor, *, is_waiting: bool
) -> None:
    subject = storable(remote.subject).strip(INVISIBLE).strip() if comment is remote.comments[0] else ""
    text = emails.question_in(_words(comment), subject)
    text = text[: django_settings.TENET_MAX_MESSAGE_CHARACTERS]  # The ticket keeps all of a long email.
    conversation, client_id = transcript.lock(ticket.conversation_id), _client_id(ticket, comment)
    if not (text or comment.attachments):
        return
    if is_waiting and not _is_said_again(conversation, text):
        post_message(conversation, text, client_id=client_id, attachments=comment.attachments, actor=actor)
    elif not transcript.earlier_copy(conversation, Message.Role.USER, client_id):
        said = transcript.append(
            conversation, Message.Role.USER, text or _files(comment), client_id=client_id
        )
        turn = conversation.turns.create(message=said, deadline=timezone.now())
        transcript.finish(turn, Turn.Result.WITH_STAFF)


def _is_said_again(conversation: Conversation, text: str) -> bool:
    """An out-of-office responder answers every reply with the same words."""
    last = conversation.messages.filter(role=Message.Role.USER).last()
    return last is not None and last.text == text and len(text) >= _SHORTEST_AUTOMATIC_REPLY


def _take_staff_reply(ticket: Ticket, comment: Comment, actor: Actor) -> None:
    text = _words(comment) or _files(comment)
    for number, part in enumerate(split(text, django_settings.TENET_MAX_MESSAGE_CHARACTERS)):
        reply_as_staff(ticket.conversation, part, client_id=_client_id(ticket, comment, number), actor=actor)
    if (handoff := transcript.open_handoff_of(ticket.conversation)) is None:
        return
    if ticket.handoff_id is None:
        if rollout_of(ticket.conversation) == Rollout.DRAFT_ONLY:  # Staff write every reply, and want drafts.
            hand_back(handoff, actor=actor)
    elif not handoff.tickets.filter(surface=ticket.surface_id).exists():
        ticket.handoff = handoff  # A reply after the handoff was closed opens another.


def _words(comment: Comment) -> str:
    return markers.unmarked(emails.without_thread(storable(comment.text))).strip(INVISIBLE).strip()


def _files(comment: Comment) -> str:
    names = storable(Message.standing_for([*comment.attachments])) if comment.attachments else ""
    return names[:1000]


def _client_id(ticket: Ticket, comment: Comment, part: int = 0) -> str:
    return f"{_FROM_A_TICKET}{ticket.id.hex}:{part}:{storable(comment.id)}"[:200]
