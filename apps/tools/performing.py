"""A step's call, in a worker. It is marked as made before it is made, so that no crash can hide it."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.common.database.connections import release_connection
from apps.common.errors import Conflict, TenetError
from apps.inference import gateway
from apps.inference.models import Route
from apps.inference.requests import chat_call
from apps.inference.traces import traced_for
from apps.jobs.outbox import JobKind, Queue
from apps.prompts.registry import resolve_prompt
from apps.tenants import audit
from apps.tenants.access import Actor
from apps.tools import progress
from apps.tools.client import NoAnswer, call_tool
from apps.tools.models import Approval, Step, Tool
from apps.tools.permits import check_requester, permitted_tool, who_must_agree
from apps.tools.results import quotable

REFUSED = "The tool reported an error."
_WORKER_LOST = "The worker stopped during the call."
_MODEL_SECONDS = 120


@dataclass(frozen=True)
class _Outcome:
    status: Step.Status
    text: str = ""
    data: Any = None
    error: str = ""
    trace_id: UUID | None = None


def _perform(step_id: str) -> None:
    with transaction.atomic():
        step = _locked(step_id)
        if step is None or step.status not in (Step.Status.QUEUED, Step.Status.RUNNING):
            return
        if step.status == Step.Status.RUNNING and (step.effect == Tool.Effect.ONCE or step.run.is_over):
            _record(step, _unanswered(step, _WORKER_LOST))
            return
        tool = _admit(step)
        progress.advance(step.run)
    if step.status != Step.Status.RUNNING:
        return
    release_connection()
    outcome = _call_tool(step, tool) if tool else _call_model(step)
    with transaction.atomic():
        current = _locked(step_id)
        # Taken for lost in the meantime, it may still settle the doubt.
        is_open = current and current.status in (Step.Status.RUNNING, Step.Status.UNCERTAIN)
        if current and is_open and current.started_at == step.started_at:
            _record(current, outcome)


def _admit(step: Step) -> Tool | None:
    """Marks the step as running, if all that allowed it still holds."""
    run, tool = step.run, None
    try:
        check_requester(run)
        if step.kind == Step.Kind.TOOL:
            tool = permitted_tool(step.spec["tool"], run)
            if tool.digest != step.digest or tool.bindings != step.bound:
                raise Conflict(f"{tool.action} has changed since this call was prepared.")
    except TenetError as error:
        progress.fail(step, error)
        return None
    if kind := who_must_agree(step, tool):
        progress.ask(step, kind)
        return None
    step.started_at, step.effect, step.error = timezone.now(), tool.effect if tool else "", ""
    progress.mark(step, Step.Status.RUNNING)
    if tool and tool.effect != Tool.Effect.READS:
        audit.record("tool.called", tool, actor=Actor.restored(run.requester), run_id=str(run.id))
    return tool


def _call_tool(step: Step, tool: Tool) -> _Outcome:
    try:
        returned = call_tool(tool, step.arguments, call_id=str(step.id))
    except NoAnswer as error:
        return _unanswered(step, str(error))
    except TenetError as error:
        return _Outcome(Step.Status.FAILED, error=str(error))
    if returned.size > (limit := settings.TENET_TOOL_RESULT_CHARACTERS):
        # Part of a result could mislead. What it changed stays changed, and must not be resumed.
        has_acted = tool.effect != Tool.Effect.READS and not returned.is_error
        too_long = f"The tool ran, but its result is over the limit of {limit:,} characters."
        return _Outcome(Step.Status.SUCCEEDED if has_acted else Step.Status.FAILED, error=too_long)
    if returned.is_error:
        return _Outcome(Step.Status.FAILED, returned.text, error=REFUSED)
    return _Outcome(Step.Status.SUCCEEDED, returned.text, returned.data)


def _call_model(step: Step) -> _Outcome:
    spec = step.spec
    try:
        call = chat_call(
            [],
            prompt=resolve_prompt(spec["prompt"]),
            variables=step.arguments,
            max_tokens=spec["max_tokens"],
            route=Route(feature="chat", chain=[spec["model"]]) if spec["model"] else None,
            seconds=_MODEL_SECONDS,
        )
        with traced_for(step.run.conversation_id, step.run.customer_id):
            result = gateway.complete(call)
    except TenetError as error:
        return _Outcome(Step.Status.FAILED, error=str(error))
    if not result.stop.is_clean:
        cut_off = f"The model did not finish its reply: it stopped with {result.stop}."
        return _Outcome(Step.Status.FAILED, error=cut_off, trace_id=result.trace_id)
    return _Outcome(Step.Status.SUCCEEDED, result.text, result.output, trace_id=result.trace_id)


def _unanswered(step: Step, cause: str) -> _Outcome:
    is_repeatable = step.effect in ("", Tool.Effect.READS)
    return _Outcome(Step.Status.FAILED if is_repeatable else Step.Status.UNCERTAIN, error=cause)


def _record(step: Step, outcome: _Outcome) -> None:
    step.text, step.data, step.error = outcome.text, outcome.data, outcome.error
    step.trace_id = outcome.trace_id
    step.quotable = quotable(step.text, step.data) if step.kind == Step.Kind.TOOL else ""
    in_doubt = step.approvals.filter(status=Approval.Status.PENDING)
    if outcome.status != Step.Status.UNCERTAIN:
        in_doubt.update(status=Approval.Status.WITHDRAWN, decided_at=timezone.now())
    if outcome.status == Step.Status.UNCERTAIN and not step.run.is_over and not in_doubt.exists():
        progress.ask(step, Approval.Kind.UNCERTAIN)
    else:
        progress.mark(step, outcome.status)
    progress.advance(step.run)


def _give_up(step_id: str) -> None:
    step = _locked(step_id)
    if step and step.status == Step.Status.RUNNING:
        _record(step, _unanswered(step, _WORKER_LOST))
    elif step and step.status == Step.Status.QUEUED:
        _record(
            step, _Outcome(Step.Status.FAILED, error="It could not be started. The worker's log says why.")
        )


def _locked(step_id: str) -> Step | None:
    run_id = Step.objects.filter(id=step_id).values_list("run", flat=True).first()
    return progress.lock(run_id).steps.get(id=step_id) if run_id else None


JobKind(progress.PERFORM_STEP, Queue.TURNS, _perform, on_dead=_give_up, max_attempts=3)
