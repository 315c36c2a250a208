"""The last stage of a turn, and the one way out for anything the agent says."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.db import transaction

from apps.common.database.compiled import Compiled, Given
from apps.common.errors import Conflict, TenetError
from apps.conversations import transcript
from apps.conversations.actions.evidence import NO_CHUNK
from apps.conversations.actions.starting import UnderWay, confirm_action, start_action, take_on
from apps.conversations.citations import CitedDocument, compose
from apps.conversations.decisions import (
    Act,
    AskFor,
    AskToClarify,
    AskToConfirm,
    AwaitApproval,
    Block,
    Confirm,
    Decision,
    HandOff,
    NotApproved,
    SendAnswer,
    SendSmalltalk,
)
from apps.conversations.handoff_events import open_handoff
from apps.conversations.language import worded_for
from apps.conversations.listeners import away_readers
from apps.conversations.models import Conversation, Handoff, Message, Turn
from apps.conversations.rollout import Rollout, rollout_of, stays_quiet
from apps.conversations.wording import Wording
from apps.sources.documents import usable_documents
from apps.sources.models import Chunk

_HANDOFF_WORDING = {
    Handoff.Reason.REQUESTED: Wording.PERSON_REQUESTED,
    Handoff.Reason.NO_ANSWER: Wording.NO_ANSWER,
    Handoff.Reason.UNSUPPORTED: Wording.NO_ANSWER,
    Handoff.Reason.POLICY: Wording.FOR_A_PERSON,
    Handoff.Reason.DRAFT: Wording.BEING_CHECKED,
    Handoff.Reason.PAUSED: Wording.PAUSED,
    Handoff.Reason.APPROVAL: Wording.NEEDS_APPROVAL,
    Handoff.Reason.EXPIRED: Wording.APPROVAL_EXPIRED,
    Handoff.Reason.ACTION: Wording.ACTION_TO_CHECK,
}
_WORDING_WHILE_WAITING = {
    Handoff.Reason.REQUESTED: Wording.ALREADY_WAITING,
    Handoff.Reason.POLICY: Wording.ALREADY_WAITING,
    Handoff.Reason.EXPIRED: Wording.APPROVAL_EXPIRED,
    Handoff.Reason.ACTION: Wording.ACTION_TO_CHECK,
}
_RUNNING = Compiled(lambda: Turn.objects.select_related("message").filter(id=Given("id"), result=""))


class SourceChanged(Conflict):
    """A cited document was deleted, replaced or closed off since the reply was written."""


@dataclass(frozen=True)
class _Reply:
    result: Turn.Result
    text: str
    citations: list[dict[str, Any]]
    chunk_ids: set[int]


@transaction.atomic
def commit_turn(turn: Turn, decision: Decision, stages: list[dict[str, Any]] | None = None) -> None:
    """Store the decision, unless a newer message, staff or an earlier run has ended the turn."""
    conversation = transcript.lock(turn.conversation_id)
    running = _RUNNING.first(id=turn.id)
    if running is None:
        return
    running.conversation, running.stages = conversation, stages or running.stages
    rollout = rollout_of(conversation)  # Read here, so that a change also stops the turns that are running.
    deliver = _hold if rollout == Rollout.DRAFT_ONLY else _send
    match decision:
        case _ if rollout == Rollout.PAUSED:
            _pass_on(conversation, running)
        case SendAnswer():
            deliver(conversation, running, _answer(conversation, decision))
        case AskToClarify():
            deliver(conversation, running, _clarify(conversation, decision))
        case AskFor(labels):
            lines = [worded_for(conversation, Wording.NEED_DETAILS), *(f"- {label}" for label in labels)]
            deliver(conversation, running, _Reply(Turn.Result.CLARIFIED, "\n".join(lines), [], set()))
        case Act() | Confirm():
            _act(conversation, running, decision, rollout)
        case AskToConfirm():
            _ask_to_confirm(conversation, running, decision)
        case AwaitApproval():
            _await_approval(conversation, running)
        case NotApproved():
            running.reply = _say(conversation, Wording.NOT_APPROVED)
            transcript.finish(running, Turn.Result.BLOCKED, reason=Turn.REJECTED)
        case Block():
            running.reply = _say(conversation, Wording.BLOCKED)
            transcript.finish(running, Turn.Result.BLOCKED, reason="policy")
        case SendSmalltalk(wording):
            _chat(conversation, running, wording)
        case HandOff(Handoff.Reason.NO_ANSWER | Handoff.Reason.UNSUPPORTED) if stays_quiet(conversation):
            handoff = transcript.open_handoff_of(conversation)
            transcript.finish(running, Turn.Result.SILENT, reason=decision.reason, handoff=handoff)
        case HandOff(reason):
            _hand_off(conversation, running, reason)
        case _:
            raise TypeError("A turn ends in a decision.")


def hold_sources(conversation: Conversation, chunk_ids: Collection[int]) -> dict[str, CitedDocument]:
    """Lock the cited documents, so that once a delete has returned, their words are never sent."""
    cited = Chunk.objects.filter(id__in=chunk_ids).values("document_id")
    visible = usable_documents(conversation.scopes).filter(id__in=cited)
    locked = visible.order_by("id").select_for_update(no_key=True).values_list("id", "url", "page_starts")
    documents = {str(id_): CitedDocument(url, page_starts) for id_, url, page_starts in locked}
    if visible.filter(id__in=documents, chunks__in=chunk_ids).count() != len(chunk_ids):
        raise SourceChanged("A cited document has been changed or deleted since this reply was written.")
    return documents


def _answer(conversation: Conversation, answer: SendAnswer) -> _Reply:
    cited = {found.source for sentence in answer.verified.sentences for found in sentence.evidence}
    passages = [answer.excerpts[index].passage for index in cited]
    chunk_ids = {passage.chunk_id for passage in passages} - {NO_CHUNK}
    results = {each.document_id: CitedDocument("", ()) for each in passages if each.chunk_id == NO_CHUNK}
    text, citations = compose(
        answer.verified, answer.excerpts, hold_sources(conversation, chunk_ids) | results
    )
    shown = [
        replace(each, quote=answer.redact(each.quote), title=answer.redact(each.title)) for each in citations
    ]
    return _Reply(Turn.Result.ANSWERED, answer.redact(text), [*map(asdict, shown)], chunk_ids)


def _clarify(conversation: Conversation, asking: AskToClarify) -> _Reply:
    chunk_ids = {passage.chunk_id for passage, _ in asking.options} - {NO_CHUNK}
    hold_sources(conversation, chunk_ids)
    opening = Wording.WHICH_ONE if asking.options else Wording.TELL_ME_MORE
    lines = [worded_for(conversation, opening), *(f"- {asking.redact(name)}" for _, name in asking.options)]
    return _Reply(Turn.Result.CLARIFIED, "\n".join(lines), [], chunk_ids)


def _act(conversation: Conversation, turn: Turn, decision: Act | Confirm, rollout: Rollout) -> None:
    if turn.actions.count() != (decision.after if isinstance(decision, Act) else 0):
        return
    try:
        if isinstance(decision, Act):
            start_action(conversation, turn, decision.intent, rollout)
        else:
            confirm_action(turn, decision)
    except UnderWay:
        _chat(conversation, turn, Wording.UNDER_WAY)
    except TenetError as error:
        turn.stages[-1]["error"] = str(error)
        _hand_off(conversation, turn, Handoff.Reason.ACTION)


def _ask_to_confirm(conversation: Conversation, turn: Turn, asking: AskToConfirm) -> None:
    take_on(turn, asking.approval)
    turn.actions.filter(run=asking.approval.step.run_id).update(seen=asking.approval.id)
    before, after = (worded_for(conversation, each) for each in (Wording.SHALL_I, Wording.YES_OR_NO))
    text = "\n\n".join([before, "\n".join(asking.lines), after])
    _send(conversation, turn, _Reply(Turn.Result.AWAITING_APPROVAL, text, [], set()))


def _await_approval(conversation: Conversation, turn: Turn) -> None:
    if handoff := transcript.open_handoff_of(conversation):
        turn.reply = _say(conversation, Wording.NEEDS_APPROVAL)
    else:
        handoff = _open(conversation, turn, Handoff.Reason.APPROVAL)
    transcript.finish(turn, Turn.Result.AWAITING_APPROVAL, handoff=handoff)


def _chat(conversation: Conversation, turn: Turn, wording: Wording) -> None:
    turn.reply = _say(conversation, wording)
    transcript.finish(turn, Turn.Result.SMALLTALK)


def _send(conversation: Conversation, turn: Turn, reply: _Reply) -> None:
    turn.reply = transcript.append(
        conversation, Message.Role.ASSISTANT, reply.text, citations=reply.citations
    )
    transcript.finish(turn, reply.result)


def _hold(conversation: Conversation, turn: Turn, reply: _Reply) -> None:
    handoff = transcript.open_handoff_of(conversation) or _open(conversation, turn, Handoff.Reason.DRAFT)
    handoff.drafts.create(
        turn=turn, text=reply.text, citations=reply.citations, chunk_ids=sorted(reply.chunk_ids)
    )
    transcript.finish(turn, Turn.Result.HELD, handoff=handoff)


def _pass_on(conversation: Conversation, turn: Turn) -> None:
    if handoff := transcript.open_handoff_of(conversation):
        transcript.finish(turn, Turn.Result.WITH_STAFF, reason=Handoff.Reason.PAUSED, handoff=handoff)
    else:
        _hand_off(conversation, turn, Handoff.Reason.PAUSED)


def _hand_off(conversation: Conversation, turn: Turn, reason: Handoff.Reason) -> None:
    if conversation.is_trial:
        handoff = None
        turn.reply = _say(conversation, _HANDOFF_WORDING.get(reason, Wording.TROUBLE))
    elif handoff := transcript.open_handoff_of(conversation):
        turn.reply = _say(conversation, _WORDING_WHILE_WAITING.get(reason, Wording.STILL_NO_ANSWER))
    else:
        handoff = _open(conversation, turn, reason)
    transcript.finish(turn, Turn.Result.HANDED_OFF, reason=reason, handoff=handoff)


def _open(conversation: Conversation, turn: Turn, reason: Handoff.Reason) -> Handoff:
    """The desk's item and the one message that tells the customer of it."""
    action = turn.actions.select_related("asked_in__message").first() if turn.is_acting else None
    handoff = open_handoff(conversation, reason, (action.asked_in if action else turn).message.text)
    away = [Wording.AWAY] if any(is_away() for is_away in away_readers) else []
    turn.reply = _say(conversation, _HANDOFF_WORDING.get(reason, Wording.TROUBLE), *away)
    return handoff


def _say(conversation: Conversation, *wordings: Wording) -> Message:
    text = " ".join(worded_for(conversation, wording) for wording in wordings)
    return transcript.append(conversation, Message.Role.ASSISTANT, text)
