"""A measured share with its sampling error."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_Z = 1.96


@dataclass(frozen=True)
class Share:
    hits: int
    n: int

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> "Share":
        found = list(outcomes)
        return cls(sum(found), len(found))

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays sensible near 0 and 1."""
        centre = self.hits + _Z**2 / 2
        spread = _Z * math.sqrt(self.hits * (self.n - self.hits) / self.n + _Z**2 / 4)
        return max(0.0, (centre - spread) / (self.n + _Z**2)), min(1.0, (centre + spread) / (self.n + _Z**2))

    def __str__(self) -> str:
        if not self.n:
            return "no cases"
        low, high = self.interval
        return f"{100 * self.hits / self.n:5.1f}% [{100 * low:5.1f}, {100 * high:5.1f}] n={self.n:<4}"


def show(label: str, *shares: Share, baseline: str = "") -> None:
    beside = f"  baseline {baseline}" if baseline else ""
    print(f"  {label:<34}{' / '.join(map(str, shares))}{beside}", flush=True)
