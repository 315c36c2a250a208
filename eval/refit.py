"""Fits the answerer's weights, and reports what they score on questions that they were not fitted on."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from apps.conversations.answerer.signals import Candidate, Option, Reading
from apps.conversations.answerer.weights import WEIGHTS_FILE, Signals, Weights, shipped_weights
from apps.sources.retrieval import retrieve
from eval.answers import Outcome, is_right, report
from eval.question_sets import Case, demo_set, off_topic_set, public_set, small_set

FOLDS = 5
# What each set counts for in all, whatever its size.
SHARES = {
    "demo": 1.0,
    "small": 0.7,
    "doc2dial_abstain": 1.0,
    "doc2dial": 0.3,
    "squad2": 1.0,
    "clinc_oos": 1.0,
}
PENALTY = 0.002

Floats = NDArray[np.float64]


@dataclass
class Example:
    set_name: str
    case: Case
    reading: Reading
    weight: float
    _gate_signals: dict[Option, Signals] = field(default_factory=dict)

    def is_right(self, candidate: Candidate) -> bool:
        text = " ".join(line.words for line in candidate.option.reply)
        return is_right(self.case, candidate.option.page.passage.external_id, text)

    def is_best(self, candidate: Candidate) -> bool:
        """Right and, where the set marks a span, on it."""
        start, end = self.case.gold_span or (0, np.inf)
        on_span = any(
            line.start < end and start < line.start + len(line.text) for line in candidate.option.reply
        )
        return on_span and self.is_right(candidate)

    def chosen(self, weights: Weights) -> tuple[Signals, bool]:
        """The gate's signals for the reply that these weights choose, and whether it is right."""
        best = self.reading.best(weights)
        if best.option not in self._gate_signals:
            self._gate_signals[best.option] = self.reading.gate_signals(best)
        return self._gate_signals[best.option], self.is_right(best)


def run(data: Path, limit: int | None) -> None:
    public = [public_set(data, name, limit) for name in ("doc2dial_abstain", "doc2dial", "squad2")]
    # The opening questions of doc2dial are in doc2dial_abstain too, and must not leak between folds.
    public[1] = replace(public[1], cases=[case for case in public[1].cases if case.history])
    examples = [
        Example(questions.name, case, reading, SHARES[questions.name] / len(questions.cases))
        for questions in (demo_set(), small_set(), *public, off_topic_set(data, limit))
        for case, reading in zip(questions.cases, questions.ask(_read), strict=True)
    ]
    refit(examples)


def refit(examples: Sequence[Example]) -> None:
    """The signals to weigh, and the threshold, are those named in the weights file."""
    shipped = shipped_weights()
    print(f"Cross-validated over {FOLDS} folds of the questions, before verification")
    outcomes = cross_validate(examples, shipped)
    for name in SHARES:
        of_set = [outcomes[at] for at, example in enumerate(examples) if example.set_name == name]
        report(name, of_set, shipped.threshold)
    WEIGHTS_FILE.write_text(json.dumps(asdict(fit(examples, shipped)), indent=2) + "\n", encoding="utf-8")
    print(f"Wrote {WEIGHTS_FILE}")


def cross_validate(examples: Sequence[Example], like: Weights) -> list[Outcome]:
    by_fold = [
        fit([example for at, example in enumerate(examples) if at % FOLDS != fold], like)
        for fold in range(FOLDS)
    ]
    return [_outcome(example, by_fold[at % FOLDS]) for at, example in enumerate(examples)]


def fit(examples: Sequence[Example], like: Weights) -> Weights:
    examples = [example for example in examples if example.reading.candidates]
    weights = replace(like, choice=_fit_choice(examples, list(like.choice)))
    return replace(weights, gate=_fit_gate(examples, weights, list(like.gate)))


def _read(case: Case) -> Reading:
    passages = retrieve(case.question, history=case.history, scopes=case.scopes).passages
    return Reading(case.question, case.history, passages)


def _outcome(example: Example, weights: Weights) -> Outcome:
    if not example.reading.candidates:
        return Outcome(example.case.answerable)
    if example.reading.answers_only_the_topic(example.reading.best(weights)):
        return Outcome(example.case.answerable)
    signals, right = example.chosen(weights)
    return Outcome(example.case.answerable, weights.confidence(signals), right)


def _fit_choice(examples: Sequence[Example], names: Sequence[str]) -> Signals:
    """A softmax over each question's candidates, fitted to put its weight on the best ones."""
    examples = [example for example in examples if any(map(example.is_best, example.reading.candidates))]
    pairs = [(at, found) for at, example in enumerate(examples) for found in example.reading.candidates]
    group = np.array([at for at, _ in pairs])
    best = np.array([examples[at].is_best(found) for at, found in pairs])
    weight = np.array([example.weight for example in examples])[group]

    def residuals(scores: Floats) -> Floats:
        odds = np.exp(scores - scores.max())
        wanted = odds * best / np.bincount(group, odds * best)[group]
        return np.asarray(weight * (odds / np.bincount(group, odds)[group] - wanted))

    return _descend([found.signals for _, found in pairs], names, residuals)


def _fit_gate(examples: Sequence[Example], weights: Weights, names: Sequence[str]) -> Signals:
    rows, right = zip(*(example.chosen(weights) for example in examples), strict=True)
    weight, wanted = np.array([example.weight for example in examples]), np.array(right)
    return _descend(rows, names, lambda scores: weight * (1 / (1 + np.exp(-scores)) - wanted))


def _descend(rows: Sequence[Signals], names: Sequence[str], residuals: Callable[[Floats], Floats]) -> Signals:
    """Gradient descent with momentum and a small penalty, on standardised signals."""
    table = np.array([[row[name] for name in names] for row in rows])
    is_bias = np.array([name == "bias" for name in names])
    # The floor keeps a rare yes-or-no signal from escaping the penalty.
    mean, spread = table.mean(axis=0) * ~is_bias, np.maximum(table.std(axis=0), 0.4)
    table = (table - mean) / spread
    fitted, velocity = np.zeros(len(names)), np.zeros(len(names))
    for _ in range(400):
        gradient = table.T @ residuals(table @ fitted) / sum(SHARES.values()) + PENALTY * fitted * ~is_bias
        velocity = 0.9 * velocity - 0.5 * gradient
        fitted += velocity
    fitted /= spread
    fitted -= is_bias * (fitted @ mean)
    return {name: round(float(value), 4) for name, value in zip(names, fitted, strict=True)}
