"""The turn: intent, retrieve, draft, verify, commit. It runs in a worker."""

from collections.abc import Sequence
from dataclasses import asdict

from apps.common.database.connections import release_connection
from apps.conversations.answerer import Abstention, Answer, Excerpt, draft_answer
from apps.conversations.commit import commit_turn
from apps.conversations.decisions import Decision, HandOff, SendAnswer, SendSmalltalk
from apps.conversations.intent import Intent, classify
from apps.conversations.models import Handoff, Turn
from apps.conversations.questions import Question, question_of
from apps.conversations.stages import OutOfTime, Stages
from apps.conversations.wording import Wording
from apps.jobs.outbox import JobKind, Queue
from apps.sources.retrieval import retrieve
from apps.sources.values import Passage, Utterance
from apps.verification.values import Source
from apps.verification.verifier import Verified, verify_draft

_SMALLTALK = {
    Intent.GREETING: Wording.GREETING,
    Intent.THANKS: Wording.THANKS,
    Intent.GOODBYE: Wording.GOODBYE,
    Intent.ACKNOWLEDGEMENT: Wording.ACKNOWLEDGEMENT,
}
_RECORDED_PER_STAGE = 10


def run_turn(turn_id: str) -> None:
    turn = Turn.objects.select_related("conversation", "message").filter(id=turn_id, result="").first()
    if turn is None:
        return
    stages = Stages(turn)
    try:
        decision = _decide(question_of(turn), turn.conversation.scopes, stages)
        stages.check_deadline()
    except OutOfTime:
        decision = HandOff(Handoff.Reason.TIMEOUT)
    commit_turn(turn, decision, stages.records)


def _decide(question: Question, scopes: Sequence[str], stages: Stages) -> Decision:
    with stages.run("intent") as record:
        intent, text = _read_intent(question.parts)
        record["intent"] = intent.value
    if intent is Intent.WANTS_PERSON:
        return HandOff(Handoff.Reason.REQUESTED)
    if intent in _SMALLTALK:
        return SendSmalltalk(_SMALLTALK[intent])
    passages = _retrieve(text, question.history, scopes, stages)
    answer = _draft(text, question.history, passages, stages)
    if isinstance(answer, Abstention):
        return HandOff(Handoff.Reason.NO_ANSWER)
    return _verify(text, answer, stages)


def _read_intent(parts: Sequence[str]) -> tuple[Intent, str]:
    """The intent of a burst of messages, and its text without the pleasantries."""
    intents = [classify(part) for part in parts]
    asked = [part for part, intent in zip(parts, intents, strict=True) if intent is Intent.QUESTION]
    text = " ".join(asked)
    if Intent.WANTS_PERSON in intents:
        return Intent.WANTS_PERSON, text
    if len(asked) > 1:
        return classify(text), text
    return (Intent.QUESTION if asked else intents[-1]), text


def _retrieve(
    text: str, history: Sequence[Utterance], scopes: Sequence[str], stages: Stages
) -> list[Passage]:
    with stages.run("retrieve") as record:
        retrieval = retrieve(text, history=history, scopes=scopes)
        record["rankings"] = {
            name: [
                {"chunk_id": found.chunk_id, "document_id": found.document_id, "score": float(found.score)}
                for found in ranking[:_RECORDED_PER_STAGE]
            ]
            for name, ranking in retrieval.stages.items()
        }
    release_connection()
    return list(retrieval.passages)


def _draft(
    text: str, history: Sequence[Utterance], passages: Sequence[Passage], stages: Stages
) -> Answer | Abstention:
    with stages.run("draft") as record:
        answer = draft_answer(text, history, passages)
        record.update(by="local", confidence=float(answer.confidence))
        if isinstance(answer, Answer):
            record["sentences"] = [asdict(sentence) for sentence in answer.draft.sentences]
    return answer


def _verify(text: str, answer: Answer, stages: Stages) -> Decision:
    with stages.run("verify") as record:
        verdict = verify_draft(answer.draft, [_source(excerpt) for excerpt in answer.excerpts], question=text)
        record.update(asdict(verdict.report))
    if isinstance(verdict, Verified):
        return SendAnswer(verdict, tuple(answer.excerpts))
    return HandOff(Handoff.Reason.UNSUPPORTED)


def _source(excerpt: Excerpt) -> Source:
    return Source(excerpt.text, "\n".join([excerpt.passage.title, *excerpt.passage.piece.headings]))


def _give_up(turn_id: str) -> None:
    if turn := Turn.objects.filter(id=turn_id).first():
        commit_turn(turn, HandOff(Handoff.Reason.ERROR))


RUN_TURN = JobKind("turn.run", Queue.TURNS, run_turn, on_dead=_give_up, max_attempts=3)
