"""Works through a run: one turn to a job and one job at a time, so that customers go in between."""

import time

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from apps.common.database.connections import release_connection
from apps.common.errors import TenetError
from apps.common.telemetry import metrics, names
from apps.conversations.commit import SourceChanged
from apps.evals import observing
from apps.evals.cases import CaseSpec
from apps.evals.comparison import Tolerance, compare, reasons_to_fail
from apps.evals.measures import STAGES, MeasuredCase, MeasuredTurn, RunSummary, summarise, total
from apps.evals.models import CaseResult, CaseRun
from apps.evals.rubrics import objection_to
from apps.evals.variants import Variant
from apps.inference.local import load_turn_models, reranker
from apps.jobs.outbox import JobKind, Queue
from apps.tenants.access import Actor
from apps.tenants.events import raise_event

_YARDSTICK = "A fixed passage, which takes as long to read as the machine is slow just now. " * 4


def advance_later(run: CaseRun) -> None:
    ADVANCE.enqueue({"run_id": str(run.id)}, ordering_key="test runs")


def under_way(run_id: object) -> list[CaseRun]:
    """The run, after the baseline that runs beside it if there is one."""
    running = CaseRun.objects.filter(status=CaseRun.Status.RUNNING).defer("baseline_cases")
    run = running.filter(pk=str(run_id)).first()
    return [*running.filter(pk=run.baseline_id), run] if run else []  # type: ignore[misc]


def stop(run_id: object, status: CaseRun.Status, reason: str) -> None:
    ids = [run.id for run in under_way(run_id)]
    running = CaseRun.objects.filter(id__in=ids, status=CaseRun.Status.RUNNING)
    running.update(status=status, reasons=[reason], finished_at=timezone.now())


def _advance(run_id: str) -> None:
    if not (runs := under_way(run_id)):
        return
    # Each goes first in turn, since whichever comes second finds the database's caches warm.
    behind = min(runs[:: 1 if runs[-1].done % 2 else -1], key=lambda run: run.done)
    if result := behind.results.filter(position=behind.done).select_related("trial").first():
        _take_a_turn(result)
    with transaction.atomic():
        if (
            not CaseRun.objects.select_for_update()
            .filter(id=run_id, status=CaseRun.Status.RUNNING)
            .values("id")
        ):
            return
        if result:
            advance_later(runs[-1])
        else:
            for run in runs:
                finish(run)


def _take_a_turn(result: CaseResult) -> None:
    run, case, number = result.run, CaseSpec(**result.case), len(result.turns)
    expected, observe = case.turns[number], observing.prompt_turn if run.prompt else observing.agent_turn
    load_turn_models()  # Before the turn's clock starts.
    turn = MeasuredTurn(question=expected.question)
    try:
        turn = observe(result, case, Variant(**run.variant), Actor.restored(run.requester))
        if expected.rubric and not turn.error and (objection := objection_to(turn.text, expected)):
            turn.failures["rubric"] = objection
    except SourceChanged:
        raise
    except TenetError as error:
        turn.error = str(error)
    turn.is_checked = bool(expected.checks)
    turns = [*(MeasuredTurn(**each) for each in result.turns), turn]
    unchanged = CaseResult.objects.filter(id=result.id, turns=result.turns, measured__isnull=True)
    if len(turns) < len(case.turns) and not turn.error:
        unchanged.update(turns=[each.model_dump() for each in turns])
        return
    measured = _measured(case, turns).model_dump()
    with transaction.atomic():
        if unchanged.update(turns=[], measured=measured):
            CaseRun.objects.filter(id=run.id).update(done=F("done") + 1)


def _measured(case: CaseSpec, turns: list[MeasuredTurn]) -> MeasuredCase:
    return MeasuredCase(
        **vars(total(turns)),
        name=case.name,
        digest=case.digest,
        tags=case.tags,
        passed=not any(turn.error or turn.failures for turn in turns),
        error=turns[-1].error,
        recall={s: found for s in STAGES if (found := [turn.recall[s] for turn in turns if turn.recall])},
        yardstick_ms=_yardstick_ms(),
        turns=turns,
    )


def _yardstick_ms() -> float:
    release_connection()
    started = time.perf_counter()
    reranker().score("How fast is this machine?", [_YARDSTICK])
    return round((time.perf_counter() - started) * 1000, 3)


def finish(run: CaseRun) -> None:
    cases = run.measured()
    summary = summarise(cases)
    run.stored_summary, run.status, run.finished_at = (
        summary.model_dump(),
        CaseRun.Status.FINISHED,
        timezone.now(),
    )
    if run.kind == CaseRun.Kind.TEST:
        baseline = run.baseline.measured() if run.baseline and run.baseline_cases is None else None
        if run.baseline_cases is not None:
            baseline = [MeasuredCase(**each) for each in run.baseline_cases]
        comparison = None if baseline is None else compare(baseline, cases, Tolerance(**run.tolerance))
        run.stored_comparison = comparison and comparison.model_dump()
        run.reasons = reasons_to_fail(summary, comparison, run.pass_percent)
        run.status = CaseRun.Status.FAILED if run.reasons else CaseRun.Status.PASSED
        _announce(run, summary)
    run.save(update_fields=["stored_summary", "stored_comparison", "reasons", "status", "finished_at"])


def _announce(run: CaseRun, summary: RunSummary) -> None:
    recall = {stage: figure.hits / figure.n for stage, figure in summary.recall.items()}
    passed = summary.passed.hits / summary.passed.n
    _raise_finished(run, passed=passed, recall=recall)
    labels = {names.TEST_SET: run.name, names.LIVE: not run.variant}
    metrics.EVAL_PASSED.record(passed, labels)
    for stage, share in recall.items():
        metrics.EVAL_RECALL.record(share, labels | {names.STAGE: stage})


def _raise_finished(run: CaseRun, *, passed: float | None, recall: dict[str, float]) -> None:
    about = {"run_id": str(run.id), "set_id": str(run.case_set_id), "status": str(run.status)}
    raise_event("test_run.finished", f"A test run {run.status}.", **about, passed=passed, recall=recall)


def _give_up(run_id: str) -> None:
    tests = [run for run in under_way(run_id) if run.kind == CaseRun.Kind.TEST]
    stop(run_id, CaseRun.Status.FAILED, "A turn kept failing, so the run stopped. See the worker's log.")
    for run in tests:
        run.status = CaseRun.Status.FAILED
        _raise_finished(run, passed=None, recall={})


ADVANCE = JobKind("test_run.advance", Queue.TURNS, _advance, on_dead=_give_up, max_attempts=3)
