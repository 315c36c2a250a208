"""Recall of each retrieval stage, within a budget of words so that chunk size cannot inflate it."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from apps.sources.retrieval import retrieve
from apps.sources.values import Passage
from eval.figures import Share, show
from eval.question_sets import Case, QuestionSet, public_set

BUDGETS = (500, 2_000)
STAGES = ("keyword", "dense", "fused", "reranked")
OPENING_BASELINES = ("65.5 / 81.8", "70.3 / 88.5", "77.0 / 90.3", "77.6 / 91.5")
FOLLOW_UP_BASELINES = ("60.0 / 77.3", "59.3 / 77.3", "64.0 / 82.0", "72.7 / 84.0")


def run(data: Path, limit: int | None) -> None:
    questions = public_set(data, "doc2dial", limit)
    opening = [case for case in questions.cases if not case.history]
    follow_ups = [case for case in questions.cases if case.history]
    _measure("opening questions", replace(questions, cases=opening), OPENING_BASELINES)
    _measure("follow-ups", replace(questions, cases=follow_ups), FOLLOW_UP_BASELINES)
    changes = _after_another_subject(opening, follow_ups)
    _measure("opening questions after another subject", replace(questions, cases=changes), [""] * len(STAGES))


def is_recalled(case: Case, ranking: Sequence[Passage], budget: int) -> bool:
    """Whether one passage covers half of the gold span within the first `budget` words of the ranking."""
    start, end = case.gold_span or (0, 0)
    for passage in ranking:
        words = list(re.finditer(r"\S+", passage.piece.text))[:budget]
        if not words:
            break
        overlap = min(end, passage.piece.start + words[-1].end()) - max(start, passage.piece.start)
        if passage.external_id in case.gold_docs and overlap >= (end - start) / 2:
            return True
        budget -= len(words)
    return False


def _after_another_subject(opening: Sequence[Case], follow_ups: Sequence[Case]) -> list[Case]:
    """Each opening question, given the history of a conversation about another page."""
    chance = random.Random(0)
    cases = []
    for case in opening:
        others = [other for other in follow_ups if other.tenant == case.tenant]
        if others := [other for other in others if other.gold_docs != case.gold_docs]:
            cases.append(replace(case, history=chance.choice(others).history))
    return cases


def _measure(label: str, questions: QuestionSet, baselines: Sequence[str]) -> None:
    found = list(questions.ask(_recalled))
    print(f"doc2dial, {label}: recall in the first 500 / 2,000 words")
    for stage, baseline in zip(STAGES, baselines, strict=True):
        show(
            stage, *(Share.of(hits[stage, budget] for hits in found) for budget in BUDGETS), baseline=baseline
        )


def _recalled(case: Case) -> dict[tuple[str, int], bool]:
    stages = retrieve(case.question, history=case.history).stages
    return {
        (stage, budget): is_recalled(case, stages[stage], budget) for stage in STAGES for budget in BUDGETS
    }
