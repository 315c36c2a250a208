"""Starting, cancelling and resuming runs."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict
from apps.common.validation import check_text
from apps.jobs.daily import DAILY
from apps.jobs.outbox import JobKind, Queue
from apps.policies.periods import Kept, delete_expired
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize
from apps.tools import progress
from apps.tools.definitions import ApprovalStep, ModelStep, Single, placed
from apps.tools.models import Approval, Run, Step, Tool, Workflow
from apps.tools.parameters import check_parameters
from apps.tools.permits import AT_LEAST, check_requester

RESUMABLE = (Run.Status.FAILED, Run.Status.EXPIRED, Run.Status.CANCELLED)
START = "_start"
"""The step that asks before a whole workflow. No definition can use its name."""


def visible_runs(actor: Actor) -> QuerySet[Run]:
    """Results are a conversation's own, so reading a run takes what reading its conversation does."""
    return Run.objects.filter(authorize(actor, Permission.READ_CONVERSATIONS).covering())


@transaction.atomic
def start_workflow(
    workflow: Workflow,
    given: Mapping[str, Any],
    *,
    customer_id: str = "",
    scopes: Iterable[str] = (),
    client_id: str = "",
    actor: Actor,
) -> Run:
    """The actor vouches for `customer_id`. A repeated `client_id` gives the first one's run."""
    run = Run(
        requester=actor.stored(),
        scopes=authorize(actor, Permission.RUN_WORKFLOWS).narrow_to(scopes),
        customer_id=check_text(customer_id, "customer's id", limit=255, required=False),
        client_id=check_text(client_id, "client id", limit=200, required=False),
    )
    if client_id:
        lock_until_commit(f"run {workflow.name} {client_id}")
        if earlier := Run.objects.filter(action=workflow.action, client_id=client_id).first():
            if (earlier.input, earlier.customer_id, earlier.scopes) != (given, customer_id, run.scopes):
                raise Conflict("That client id has been used for a run with other input.")
            return earlier
    start(run, workflow, given)
    audit.record("run.started", run, actor=actor)
    return run


@transaction.atomic
def start(run: Run, action: Tool | Workflow, given: Mapping[str, Any], *, at_least: str = "") -> None:
    """`run` is unsaved, and says who asks. `at_least` is a kind of approval that must come first."""
    check_requester(run)
    run.action, run.label, run.input = action.action, action.label, dict(given)
    first = {AT_LEAST: at_least, progress.GIVEN: run.input}
    if isinstance(action, Tool):
        steps = [Step(name="call", position=1, kind=Step.Kind.TOOL, spec={"tool": action.action, **first})]
    else:
        check_parameters(given, action.input_schema)
        asking = Step(name=START, position=0, kind=Step.Kind.APPROVAL, label=run.label, spec=first)
        steps = [*([asking] if at_least else []), *steps_of(action)]
    run.save()
    for step in steps:
        step.run = run
    Step.objects.bulk_create(steps)
    progress.advance(run)


@transaction.atomic
def cancel_run(run: Run, *, actor: Actor) -> Run:
    run = _locked_for(run, actor)
    if run.status == Run.Status.CANCELLED:
        return run
    if run.is_over:
        raise Conflict(_("This run has already ended."))
    progress.end(run, Run.Status.CANCELLED)
    audit.record("run.cancelled", run, actor=actor)
    return run


@transaction.atomic
def abandon(run: Run) -> None:
    """For a run that its conversation no longer wants."""
    if not (run := progress.lock(run.id)).is_over:
        progress.end(run, Run.Status.CANCELLED)


@transaction.atomic
def resume_run(run: Run, *, actor: Actor) -> Run:
    """Go on from where it stopped. What succeeded is not repeated, and approvals are asked for afresh."""
    run = _locked_for(run, actor)
    if run.status not in RESUMABLE:
        raise Conflict(_("Only a run that failed, expired or was cancelled can be resumed."))
    run.status, run.error, run.finished_at = Run.Status.RUNNING, "", None
    run.save()
    stopped = run.steps.filter(status__in=[Step.Status.FAILED, Step.Status.CANCELLED])
    Approval.objects.filter(step__in=stopped).update(is_spent=True)
    stopped.update(status=Step.Status.PENDING, text="", quotable="", error="", finished_at=None)
    for step in run.steps.filter(status=Step.Status.UNCERTAIN):
        progress.ask(step, Approval.Kind.UNCERTAIN)
    audit.record("run.resumed", run, actor=actor)
    progress.advance(run)
    return run


def steps_of(workflow: Workflow) -> list[Step]:
    """Unsaved."""
    return [_copy(*each) for each in placed(workflow.steps)]


def _locked_for(run: Run, actor: Actor) -> Run:
    authorize(actor, Permission.RUN_WORKFLOWS).narrow_to(run.scopes)
    return progress.lock(run.id)


def _copy(position: int, defined: Single) -> Step:
    step = Step(name=defined.name, position=position, kind=defined.kind, spec=defined.model_dump())
    if isinstance(defined, ApprovalStep):
        step.label, step.spec[AT_LEAST] = defined.question, Approval.Kind.STAFF
    else:
        step.label = (defined.prompt if isinstance(defined, ModelStep) else defined.tool)[:200]
    return step


def _forget_old_runs() -> None:
    delete_expired(Run.objects.all(), Kept.RUNS, by="finished_at", again=FORGET)


FORGET = JobKind("runs.forget", Queue.INDEXING, _forget_old_runs)
DAILY.append(FORGET)
