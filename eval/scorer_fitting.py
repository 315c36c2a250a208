"""Fits the support scorer to labelled answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from apps.verification.features import Features
from apps.verification.findings import Finding
from apps.verification.scorer import Scorer

SHRINKAGE = 0.3
NEWTON_STEPS = 20


@dataclass(frozen=True)
class Case:
    answer: str
    sources: tuple[str, ...]
    question: str
    supported: bool
    faulty_spans: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Examined:
    case: Case
    findings: list[Finding]


def fit(answers: Sequence[Examined], thresholds_from: Scorer) -> Scorer:
    """Logistic regression on claims. A long answer's claims are alike, so each of them counts for less."""
    rows = [
        (*claim, len(answer.findings) ** -0.5) for answer in answers for claim in _labelled_claims(answer)
    ]
    names = list(rows[0][0])
    inputs = np.array([[*features.values(), 1.0] for features, _, _ in rows])
    labels, importance = (np.array([row[column] for row in rows], dtype=float) for column in (1, 2))
    numbers = np.zeros(len(names) + 1)
    for _ in range(NEWTON_STEPS):
        scores = 1 / (1 + np.exp(-inputs @ numbers))
        slope = inputs.T @ (importance * (scores - labels)) + SHRINKAGE * numbers
        curve = (inputs.T * importance * scores * (1 - scores)) @ inputs + SHRINKAGE * np.eye(len(numbers))
        numbers -= np.linalg.solve(curve, slope)
    *weights, bias = numbers.round(3).tolist()
    return replace(thresholds_from, weights=dict(zip(names, weights, strict=True)), bias=bias)


def _labelled_claims(answer: Examined) -> Iterator[tuple[Features, bool]]:
    case = answer.case
    scored = [(one.text, one.features) for one in answer.findings if one.features and not one.fault]
    if case.supported or case.faulty_spans:
        for text, features in scored:
            start = case.answer.find(text)
            yield (
                features,
                not any(left < start + len(text) and start < right for left, right in case.faulty_spans),
            )
    elif scored and not any(one.fault for one in answer.findings):
        # The label does not say which claim is at fault, so the one with the least evidence takes the blame.
        yield min((features for _, features in scored), key=lambda features: features["in_evidence"]), False
