"""Takes one turn of a case, through the agent or through a prompt alone, and measures it."""

import time
from collections.abc import Sequence
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from apps.common.errors import TenetError
from apps.conversations.commit import commit_turn
from apps.conversations.decisions import HandOff
from apps.conversations.models import Handoff, Turn
from apps.conversations.shapes import TurnOut
from apps.conversations.trials import start_trial, unqueued_turn
from apps.conversations.turn import run_turn
from apps.evals.cases import CaseSpec, CaseTurn
from apps.evals.grading import failures_of, names_any
from apps.evals.measures import RECALL_DEPTH, STAGES, CitedSource, MeasuredTurn, Spent, total
from apps.evals.models import CaseResult
from apps.evals.variants import Variant
from apps.inference import gateway
from apps.inference.contract import Message
from apps.inference.experiments import experiment
from apps.inference.metering import counted_for
from apps.inference.models import Trace
from apps.inference.requests import chat_call
from apps.jobs.outbox import Postponed
from apps.prompts.registry import resolve_prompt
from apps.sources.models import Document
from apps.sources.values import Utterance
from apps.tenants.access import Actor, Permission, authorize

SURFACE = "test"
_SECONDS_BETWEEN_LOOKS = 0.2
_BROKEN = (Trace.Status.FAILED, Trace.Status.OVER_BUDGET)


def agent_turn(result: CaseResult, case: CaseSpec, variant: Variant, actor: Actor) -> MeasuredTurn:
    expected = case.turns[len(result.turns)]
    turn = _next_turn(result, case, variant, actor)
    if not turn.actions.exists():
        run_turn(str(turn.id))
    elif timezone.now() >= turn.deadline:
        commit_turn(turn, HandOff(Handoff.Reason.TIMEOUT))
    turn = Turn.objects.select_related("reply").get(id=turn.id)
    if turn.finished_at is None:
        raise Postponed(_SECONDS_BETWEEN_LOOKS)  # A tool is being called, and another job resumes the turn.
    shown = TurnOut.from_orm(turn).model_dump(mode="json")
    spent, error = _spent_by(turn.id, (turn.finished_at - turn.created_at).total_seconds())
    is_broken = turn.reason in (Handoff.Reason.TIMEOUT, Handoff.Reason.ERROR)
    measured = MeasuredTurn(
        **vars(spent),
        question=expected.question,
        result=turn.result,
        reason=turn.reason,
        text=shown["text"],
        cited=[CitedSource(**each) for each in shown["citations"]],
        turn_id=str(turn.id),
        confidence=_confidence(turn.stages),
        error=error or (f"{Handoff.Reason(turn.reason).label}." if is_broken else ""),
        recall=_recall(turn.stages, expected),
    )
    measured.failures = failures_of(expected, measured, as_json=shown)
    return measured


def prompt_turn(result: CaseResult, case: CaseSpec, variant: Variant, actor: Actor) -> MeasuredTurn:
    authorize(actor, Permission.USE_MODELS)
    expected, name = case.turns[len(result.turns)], result.run.prompt
    prompt = resolve_prompt(name, version=variant.prompt_versions.get(name))
    messages = [Message(said.role, said.text) for said in case.history]
    for before, taken in zip(case.turns, result.turns, strict=False):
        asked = [before.question, prompt.render(before.variables).user]
        messages += [*(Message("user", text) for text in asked if text), Message("assistant", taken["text"])]
    messages += [Message("user", expected.question)] if expected.question else []
    traced_as, started = uuid4(), time.perf_counter()
    call = chat_call(messages, prompt=prompt, variables=expected.variables, temperature=0)
    try:
        with experiment(variant.chains), counted_for(traced_as):
            reply = gateway.complete(call)
        text, error = reply.text, "" if reply.stop.is_clean else f"The model stopped with {reply.stop}."
    except TenetError as failure:
        text, error = "", str(failure)
    spent, _ = _spent_by(traced_as, time.perf_counter() - started)
    measured = MeasuredTurn(**vars(spent), question=call.messages[-1].content, text=text, error=error)
    measured.failures = {} if error else failures_of(expected, measured)
    return measured


@transaction.atomic
def _next_turn(result: CaseResult, case: CaseSpec, variant: Variant, actor: Actor) -> Turn:
    if result.trial is None:
        result.trial = start_trial(
            SURFACE,
            history=[Utterance(said.role, said.text) for said in case.history],
            scopes=case.scopes,
            prompt_versions=variant.prompt_versions,
            tried=variant.for_a_trial,
            actor=actor,
        )
        result.save(update_fields=["trial"])
    number = len(result.turns)
    begun = result.trial.turns.all()[number : number + 1]
    if begun and (begun[0].result or begun[0].actions.exists()):
        return begun[0]
    if begun:  # Its worker died, and its clock has run on.
        begun[0].message.delete()
    return unqueued_turn(result.trial, case.turns[number].question, asked_by=actor)


def _spent_by(turn_id: UUID, seconds: float) -> tuple[Spent, str]:
    """With the first failure. The local answerer would otherwise pass a test in a broken model's place."""
    traces = Trace.objects.filter(turn_id=turn_id).only("usage", "usd", "latency_ms", "status", "error")
    calls = [
        Spent(
            calls=1,
            tokens=trace.usage.get("input_tokens", 0) + trace.usage.get("output_tokens", 0),
            usd=None if trace.usd is None else float(trace.usd),
            model_ms=trace.latency_ms,
        )
        for trace in traces
    ]
    errors = (f"A model call failed: {trace.error}" for trace in traces if trace.status in _BROKEN)
    return total([*calls, Spent(ms=seconds * 1000)]), next(errors, "")


def _confidence(stages: Sequence[dict[str, Any]]) -> float | None:
    """The support for a model's answer if one was asked for, and otherwise the local answerer's own."""
    key = "support" if any(record.get("by") == "model" for record in stages) else "confidence"
    return next((record[key] for record in reversed(stages) if key in record), None)


def _recall(stages: Sequence[dict[str, Any]], expected: CaseTurn) -> dict[str, bool]:
    rankings = next((record["rankings"] for record in stages if "rankings" in record), None)
    if rankings is None or not expected.cites:
        return {}
    best = {stage: {found["document_id"] for found in rankings[stage][:RECALL_DEPTH]} for stage in STAGES}
    named = Document.objects.filter(id__in=set().union(*best.values()))
    wanted = {
        str(id_)
        for id_, *names in named.values_list("id", "external_id", "title", "url")
        if names_any(expected.cites, str(id_), *names)
    }
    best["reranked"] = best["reranked"] or best["fused"]  # Only English is reranked.
    return {stage: not found.isdisjoint(wanted) for stage, found in best.items()}
