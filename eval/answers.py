"""How many of the answers sent are right, against how many of the answerable questions are resolved."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from apps.conversations.answerer import Answer, draft_answer
from apps.conversations.answerer.weights import shipped_weights
from apps.conversations.intent import Intent, classify
from apps.sources.retrieval import retrieve
from apps.verification.values import Source
from apps.verification.verifier import Verified, verify_draft
from eval.figures import Share, show
from eval.question_sets import Case, QuestionSet, demo_set, off_topic_set, public_set, small_set

# Right / resolved, in percent, for a gate on the reranker's score and for one on the reader's margin.
BASELINES = {
    "doc2dial_abstain": {"reranker": [(62, 75), (70, 64), (77, 39), (78, 13)]},
    "squad2": {
        "reranker": [(46, 87), (50, 73), (60, 38), (64, 9)],
        "reader": [(77, 78), (85, 64), (89, 31)],
    },
}


@dataclass(frozen=True)
class Outcome:
    answerable: bool
    confidence: float | None = None
    """None when there was nothing to send at any threshold."""
    right: bool = False

    def is_sent(self, threshold: float) -> bool:
        return self.confidence is not None and self.confidence >= threshold


def run(data: Path, limit: int | None) -> None:
    for name in BASELINES:
        _measure(public_set(data, name, limit))


def run_off_topic(data: Path, limit: int | None) -> None:
    _measure(off_topic_set(data, limit))


def run_demo(data: Path | None, limit: int | None) -> None:
    _measure(demo_set(limit))
    _measure(small_set(limit))


def is_right(case: Case, document: str, text: str) -> bool:
    """The right page where the gold is a span of a dialogue set, and otherwise the gold words."""
    if case.gold_span:
        return document in case.gold_docs
    return any(answer.casefold() in text.casefold() for answer in case.answers)


def report(name: str, outcomes: Sequence[Outcome], threshold: float) -> None:
    print(f"{name}: sent answers that are right / answerable questions resolved")
    if any(outcome.answerable for outcome in outcomes):
        show(f"default threshold ({threshold:.2f})", *_point(outcomes, threshold))
    show("unanswerable, but answered", Share.of(o.is_sent(threshold) for o in outcomes if not o.answerable))
    for gate, points in BASELINES.get(name, {}).items():
        for right, resolved in points:
            point = _point(outcomes, _threshold_to_resolve(outcomes, resolved / 100))
            show(f"nearest to {resolved}% resolved", *point, baseline=f"{right} / {resolved} ({gate})")


def _measure(questions: QuestionSet) -> None:
    report(questions.name, list(questions.ask(_outcome)), shipped_weights().threshold)


def _outcome(case: Case) -> Outcome:
    """The stages of a turn, with the threshold left to be applied afterwards."""
    if classify(case.question) is not Intent.QUESTION:
        return Outcome(case.answerable)
    passages = retrieve(case.question, history=case.history, scopes=case.scopes).passages
    answer = draft_answer(case.question, case.history, passages, threshold=0.0)
    if not isinstance(answer, Answer):
        return Outcome(case.answerable)
    verdict = verify_draft(answer.draft, [Source(excerpt.text) for excerpt in answer.excerpts])
    if not isinstance(verdict, Verified):
        return Outcome(case.answerable)
    text = " ".join(sentence.text for sentence in verdict.sentences)
    right = is_right(case, answer.excerpts[0].passage.external_id, text)
    return Outcome(case.answerable, answer.confidence, right)


def _point(outcomes: Sequence[Outcome], threshold: float) -> tuple[Share, Share]:
    return (
        Share.of(outcome.right for outcome in outcomes if outcome.is_sent(threshold)),
        Share.of(outcome.right and outcome.is_sent(threshold) for outcome in outcomes if outcome.answerable),
    )


def _threshold_to_resolve(outcomes: Sequence[Outcome], share: float) -> float:
    wanted = max(1, round(share * sum(outcome.answerable for outcome in outcomes)))
    confidences = sorted((outcome.confidence or 0.0 for outcome in outcomes if outcome.right), reverse=True)
    return confidences[wanted - 1] if wanted <= len(confidences) else 0.0
