"""The local support scorer: a logistic model. `python -m eval.verification --refit` writes its numbers."""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from apps.verification.features import Features

NUMBERS_FILE = Path(__file__).with_name("scorer.json")


@dataclass(frozen=True)
class Scorer:
    weights: dict[str, float]
    bias: float
    passes_at: float
    unsure_at: float
    """From here up to `passes_at` a claim is neither passed nor ruled out."""

    def score(self, features: Features) -> float:
        log_odds = self.bias + sum(weight * features[name] for name, weight in self.weights.items())
        return 1 / (1 + math.exp(-log_odds))


@cache
def default_scorer() -> Scorer:
    return Scorer(**json.loads(NUMBERS_FILE.read_bytes()))
