"""The last stage of a turn, and the one way out for anything the agent says."""

from dataclasses import asdict, replace
from typing import Any

from django.db import transaction

from apps.common.errors import Conflict
from apps.conversations import transcript
from apps.conversations.citations import CitedDocument, compose
from apps.conversations.decisions import AskToClarify, Block, Decision, HandOff, SendAnswer, SendSmalltalk
from apps.conversations.language import worded_for
from apps.conversations.models import Conversation, Handoff, Message, Turn
from apps.conversations.wording import Wording
from apps.sources.documents import usable_documents
from apps.sources.values import Passage

_HANDOFF_WORDING = {
    Handoff.Reason.REQUESTED: Wording.PERSON_REQUESTED,
    Handoff.Reason.NO_ANSWER: Wording.NO_ANSWER,
    Handoff.Reason.UNSUPPORTED: Wording.NO_ANSWER,
    Handoff.Reason.POLICY: Wording.FOR_A_PERSON,
}


class SourceChanged(Conflict):
    """A cited document was deleted, replaced or closed off while the turn ran."""


@transaction.atomic
def commit_turn(turn: Turn, decision: Decision, stages: list[dict[str, Any]] | None = None) -> None:
    """Store the decision, unless a newer message, staff or an earlier run has ended the turn."""
    conversation = transcript.lock(turn.conversation_id)
    running = conversation.turns.select_related("message").filter(id=turn.id, result="").first()
    if running is None:
        return
    running.stages = stages or []
    match decision:
        case SendAnswer():
            running.reply = _answer(conversation, decision)
            transcript.finish(running, Turn.Result.ANSWERED)
        case AskToClarify():
            running.reply = _clarify(conversation, decision)
            transcript.finish(running, Turn.Result.CLARIFIED)
        case Block():
            running.reply = _say(conversation, Wording.BLOCKED)
            transcript.finish(running, Turn.Result.BLOCKED, reason="policy")
        case SendSmalltalk(wording):
            running.reply = _say(conversation, wording)
            transcript.finish(running, Turn.Result.SMALLTALK)
        case HandOff(reason):
            _hand_off(conversation, running, reason)
        case _:
            raise TypeError("A turn ends in a decision.")


def _answer(conversation: Conversation, answer: SendAnswer) -> Message:
    cited = {found.source for sentence in answer.verified.sentences for found in sentence.evidence}
    documents = _hold_sources(conversation, [answer.excerpts[index].passage for index in cited])
    text, citations = compose(answer.verified, answer.excerpts, documents)
    shown = [
        replace(each, quote=answer.redact(each.quote), title=answer.redact(each.title)) for each in citations
    ]
    return transcript.append(
        conversation, Message.Role.ASSISTANT, answer.redact(text), citations=[*map(asdict, shown)]
    )


def _clarify(conversation: Conversation, asking: AskToClarify) -> Message:
    _hold_sources(conversation, [passage for passage, _ in asking.options])
    opening = Wording.WHICH_ONE if asking.options else Wording.TELL_ME_MORE
    lines = [worded_for(conversation, opening), *(f"- {asking.redact(name)}" for _, name in asking.options)]
    return transcript.append(conversation, Message.Role.ASSISTANT, "\n".join(lines))


def _hold_sources(conversation: Conversation, passages: list[Passage]) -> dict[str, CitedDocument]:
    """Lock the cited documents, so that once a delete has returned, their words are never sent."""
    visible = usable_documents(conversation.scopes).filter(id__in={p.document_id for p in passages})
    locked = visible.order_by("id").select_for_update(no_key=True).values_list("id", "url", "page_starts")
    documents = {str(id_): CitedDocument(url, page_starts) for id_, url, page_starts in locked}
    chunk_ids = {passage.chunk_id for passage in passages}
    if visible.filter(chunks__in=chunk_ids).count() != len(chunk_ids):
        raise SourceChanged("A cited document changed while the turn ran.")
    return documents


def _hand_off(conversation: Conversation, turn: Turn, reason: Handoff.Reason) -> None:
    if conversation.is_trial:
        handoff, wording = None, _HANDOFF_WORDING.get(reason, Wording.TROUBLE)
    elif handoff := transcript.open_handoff_of(conversation):
        was_sent_on = reason in (Handoff.Reason.REQUESTED, Handoff.Reason.POLICY)
        wording = Wording.ALREADY_WAITING if was_sent_on else Wording.STILL_NO_ANSWER
    else:
        handoff = conversation.handoffs.create(reason=reason, question=turn.message.text)
        wording = _HANDOFF_WORDING.get(reason, Wording.TROUBLE)
    turn.reply = _say(conversation, wording)
    transcript.finish(turn, Turn.Result.HANDED_OFF, reason=reason, handoff=handoff)


def _say(conversation: Conversation, wording: Wording) -> Message:
    return transcript.append(conversation, Message.Role.ASSISTANT, worded_for(conversation, wording))
