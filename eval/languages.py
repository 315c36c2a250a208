"""Retrieval and local answers outside English, on both embedders. The set is model-written and labelled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from apps.conversations.answerer import Answer, draft_answer
from apps.conversations.intent import Intent, classify
from apps.jobs.runner import drain
from apps.sources.retrieval import retrieve
from apps.sources.spaces.registry import active_space, change_space
from apps.tenants.access import SYSTEM
from apps.verification.values import Source
from apps.verification.verifier import Verified, verify_draft
from eval.figures import Share, show
from eval.question_sets import HERE, Case, QuestionSet, read_rows

BATCHES = {1: "questions that it was tuned on", 2: "questions written afterwards"}
PRESETS = ("english", "multilingual")


@dataclass(frozen=True)
class Outcome:
    answerable: bool
    found_first: bool
    found_in_three: bool
    sent: bool
    right: bool


def run(data: Path | None, limit: int | None) -> None:
    for preset in PRESETS:
        for batch, about in BATCHES.items():
            questions = language_set(preset, batch, limit)
            outcomes = measure(questions, preset)
            print(f"languages, {preset} embedder, {about}")
            for language in sorted({case.tenant for case in questions.cases}):
                pairs = zip(questions.cases, outcomes, strict=True)
                show(
                    f"{language}: right / resolved", *_answers([o for c, o in pairs if c.tenant == language])
                )
            _report(outcomes)
        together = _in_one_tenant(language_set(preset, 2, limit))
        print(f"languages, {preset} embedder, {BATCHES[2]}, all languages in one tenant")
        _report(measure(together, preset))


def language_set(preset: str, batch: int, limit: int | None = None) -> QuestionSet:
    rows = [row for row in read_rows(HERE / "language_questions.jsonl") if row["batch"] == batch]
    cases = [
        Case(row["question"], (), row["tenant"], (), row["answerable"], (), tuple(row["answers"]), None)
        for row in rows[:limit]
    ]
    return QuestionSet("languages", preset, read_rows(HERE / "language_sources.jsonl"), cases)


def measure(questions: QuestionSet, preset: str) -> list[Outcome]:
    def ask(case: Case) -> Outcome:
        if active_space().model != preset:
            change_space(model=preset, actor=SYSTEM)
            drain()
        return _outcome(case)

    return list(questions.ask(ask))


def _in_one_tenant(questions: QuestionSet) -> QuestionSet:
    return replace(
        questions,
        corpus=[row | {"tenant": "all"} for row in questions.corpus],
        cases=[replace(case, tenant="all") for case in questions.cases],
    )


def _outcome(case: Case) -> Outcome:
    passages = retrieve(case.question).passages
    holds = [any(answer in passage.piece.text for answer in case.answers) for passage in passages]
    answer = draft_answer(case.question, (), passages, embedder=active_space().local_model)
    text = ""
    if classify(case.question) is Intent.QUESTION and isinstance(answer, Answer):
        verdict = verify_draft(answer.draft, [Source(excerpt.text) for excerpt in answer.excerpts])
        if isinstance(verdict, Verified):
            text = " ".join(sentence.text for sentence in verdict.sentences)
    right = any(expected in text for expected in case.answers)
    return Outcome(case.answerable, any(holds[:1]), any(holds[:3]), bool(text), right)


def _answers(outcomes: Sequence[Outcome]) -> tuple[Share, Share]:
    return (
        Share.of(outcome.right for outcome in outcomes if outcome.sent),
        Share.of(outcome.right for outcome in outcomes if outcome.answerable),
    )


def _report(outcomes: Sequence[Outcome]) -> None:
    answerable = [outcome for outcome in outcomes if outcome.answerable]
    first, three = Share.of(o.found_first for o in answerable), Share.of(o.found_in_three for o in answerable)
    show("recall at 1 / at 3", first, three)
    show("sent that are right / resolved", *_answers(outcomes))
    show("unanswerable, but answered", Share.of(o.sent for o in outcomes if not o.answerable))
