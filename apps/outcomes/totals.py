"""The figures of one day, or of several together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import accumulate

from apps.outcomes.definitions import SATISFIED

STARS = range(1, 6)


@dataclass
class Totals:
    day: date
    """The first, if there are several."""
    counts: Counter[str] = field(default_factory=Counter)
    turns_by_ms: Counter[int] = field(default_factory=Counter)
    handoffs: Counter[str] = field(default_factory=Counter)
    """By reason."""
    usd: Decimal = Decimal(0)
    answering_usd: Decimal = Decimal(0)

    @classmethod
    def of(cls, parts: Sequence["Totals"]) -> "Totals":
        whole = cls(parts[0].day)
        for part in parts:
            whole.counts.update(part.counts)
            whole.turns_by_ms.update(part.turns_by_ms)
            whole.handoffs.update(part.handoffs)
            whole.usd += part.usd
            whole.answering_usd += part.answering_usd
        return whole

    @property
    def resolved(self) -> int:
        return self.counts["resolved_confirmed"] + self.counts["resolved_assumed"]

    @property
    def ratings(self) -> dict[int, int]:
        return {stars: self.counts[f"rated_{stars}"] for stars in STARS}

    @property
    def average_rating(self) -> float | None:
        return share(sum(stars * n for stars, n in self.ratings.items()), sum(self.ratings.values()))

    @property
    def satisfaction(self) -> float | None:
        return share(sum(self.ratings[stars] for stars in SATISFIED), sum(self.ratings.values()))

    @property
    def usd_per_resolution(self) -> Decimal | None:
        return round(self.answering_usd / self.resolved, 6) if self.resolved else None

    def latency_ms(self, percentile: int) -> int | None:
        """The time within which that share of the turns finished."""
        steps = sorted(self.turns_by_ms)
        needed = self.turns_by_ms.total() * percentile / 100
        so_far = accumulate(self.turns_by_ms[step] for step in steps)
        return next((step for step, turns in zip(steps, so_far, strict=True) if turns >= needed), None)


def share(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None
