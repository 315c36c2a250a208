"""Undoes line wrapping, hyphenation included."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

_WORD = re.compile(r"\w+(?:-\w+)*")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u4e00-\u9fff\uff00-\uff60]{2}")


class Joiner:
    """Tells "re-fund" from "non-refundable" by how the document spells its words elsewhere."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.counts = Counter(word for line in lines for word in _WORD.findall(line.lower()))
        breaks = (_halves(above, below) for above, below in pairwise(lines))
        self.hyphenates = any(halves and "".join(halves) in self.counts for halves in breaks)

    def joint(self, above: str, below: str) -> str:
        return "" if _halves(above, below) or _UNSPACED.fullmatch(above[-1] + below[0]) else " "

    def drops_hyphen(self, above: str, below: str) -> bool:
        halves = _halves(above, below)
        if not halves or not all(half.isalpha() for half in halves) or "-".join(halves) in self.counts:
            return False
        if "".join(halves) in self.counts:
            return True
        return self.hyphenates and below[0].islower() and min(self.counts[half] for half in halves) == 1


def _halves(above: str, below: str) -> tuple[str, ...]:
    if not (above.endswith("-") and above[-2:-1].isalnum() and below[0].isalnum()):
        return ()
    return (*_WORD.findall(above.lower())[-1:], *_WORD.findall(below.lower())[:1])
