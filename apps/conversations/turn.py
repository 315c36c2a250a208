"""The turn: screen, intent, answer, moderate, commit. It runs in a worker."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from apps.common.database.compiled import Compiled, Given
from apps.common.errors import NotFound
from apps.conversations.actions.confirming import answer_to_confirmation
from apps.conversations.actions.evidence import ending_of, has_changed_something
from apps.conversations.answering import answer
from apps.conversations.commit import commit_turn
from apps.conversations.decisions import Decision, HandOff, SendSmalltalk
from apps.conversations.intent import Intent, classify
from apps.conversations.models import Handoff, Turn
from apps.conversations.questions import Inquiry, Question, question_of
from apps.conversations.recall import recall
from apps.conversations.screening import moderate, screen_question
from apps.conversations.stages import NoLongerWanted, OutOfTime, Stages
from apps.conversations.telemetry import observed
from apps.conversations.wording import Wording
from apps.inference.experiments import experiment
from apps.jobs.outbox import JobKind, Queue
from apps.policies.policy import current_policy
from apps.tools.models import Run

_SMALLTALK = {
    Intent.GREETING: Wording.GREETING,
    Intent.THANKS: Wording.THANKS,
    Intent.GOODBYE: Wording.GOODBYE,
    Intent.ACKNOWLEDGEMENT: Wording.ACKNOWLEDGEMENT,
}
_RUNNING = Compiled(
    lambda: Turn.objects.select_related("conversation__customer", "message").filter(id=Given("id"), result="")
)


def run_turn(turn_id: str) -> None:
    turn = _RUNNING.first(id=turn_id)
    if turn is None:
        return
    actions = list(turn.actions.select_related("run").prefetch_related("run__steps")) if turn.stages else []
    runs = tuple(action.run for action in actions)
    if not all(run.is_over for run in runs):
        return
    stages = Stages(turn)
    with observed(turn):
        try:
            with experiment((turn.conversation.experiment or {}).get("routes")):
                asked_in = actions[0].asked_in if runs else turn
                decision = (runs and ending_of(runs)) or _decide(asked_in, runs, stages)
            stages.check_deadline()
        except OutOfTime:
            reason = Handoff.Reason.ACTION if has_changed_something(runs) else Handoff.Reason.TIMEOUT
            decision = HandOff(reason)
        except NoLongerWanted:
            return
        with suppress(NotFound):  # The customer was erased meanwhile.
            commit_turn(turn, decision, stages.records)


def _decide(asked_in: Turn, runs: tuple[Run, ...], stages: Stages) -> Decision:
    turn, policy = stages.turn, current_policy()
    if tried := turn.conversation.experiment:
        policy = replace(policy, bars=policy.bars._replace(**tried["bars"]))
    question = screen_question(question_of(asked_in), policy, stages)
    if not isinstance(question, Question):
        return question
    if not question.parts:
        return SendSmalltalk(Wording.CANNOT_READ)
    if not runs and (confirmation := answer_to_confirmation(turn, question)):
        return confirmation
    with stages.run("intent") as record:
        intent, text = _read_intent(question.parts)
        record["intent"] = intent.value
    if intent is Intent.WANTS_PERSON:
        return HandOff(Handoff.Reason.REQUESTED)
    if intent in _SMALLTALK:
        return SendSmalltalk(_SMALLTALK[intent])
    scopes, memories = tuple(turn.conversation.scopes), recall(text, policy, stages)
    inquiry = Inquiry(text, question.history, scopes, question.follows_clarifying, memories, runs)
    return moderate(answer(inquiry, policy, stages), policy, stages)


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


def _give_up(turn_id: str) -> None:
    if turn := Turn.objects.filter(id=turn_id).first():
        commit_turn(turn, HandOff(Handoff.Reason.ERROR))


RUN_TURN = JobKind("turn.run", Queue.TURNS, run_turn, on_dead=_give_up, max_attempts=3)
