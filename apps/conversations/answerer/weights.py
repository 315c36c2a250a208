"""The answerer's two fitted models, as plain numbers. `python -m eval refit` writes them."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

Signals = Mapping[str, float]


@dataclass(frozen=True)
class Weights:
    choice: Signals
    """Ranks the possible replies to one question."""
    gate: Signals
    """A logistic model of whether the chosen reply is right."""
    threshold: float

    def merit(self, signals: Signals) -> float:
        return _weigh(self.choice, signals)

    def confidence(self, signals: Signals) -> float:
        return (1 + math.tanh(_weigh(self.gate, signals) / 2)) / 2


@cache
def shipped_weights() -> Weights:
    return Weights(**json.loads(WEIGHTS_FILE.read_bytes()))


def _weigh(weights: Signals, signals: Signals) -> float:
    return sum(weight * signals[name] for name, weight in weights.items())
