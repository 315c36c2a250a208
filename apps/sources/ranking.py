"""Turns several rankings of the same chunks into one."""

import math
from collections.abc import Sequence
from typing import Protocol

from apps.sources.values import Passage

# Smaller than the customary 60, which flattens lists of 50 until first place counts for little.
FUSION_OFFSET = 10
# Logits that the cross-encoder must find to overturn one unit of log rank. Alone, it ranks worse.
RANK_PRIOR = 2.0
_LOWEST_LOGIT = -12.0


class Worded(Protocol):
    """A `Piece`, or the `Chunk` that stores one."""

    @property
    def headings(self) -> Sequence[str]: ...
    @property
    def lead_in(self) -> str: ...
    @property
    def text(self) -> str: ...


def searchable_text(title: str, piece: Worded) -> str:
    """What is ranked for a chunk: its own words, under its title and headings."""
    above = [line for line in dict.fromkeys([title, *piece.headings]) if line]
    return "\n".join(filter(None, [" > ".join(above), piece.lead_in, piece.text]))


def indexed_text(title: str, piece: Worded, note: str) -> str:
    """What a chunk is found by. The note comes last, so that a model's input limit cuts it first."""
    return "\n".join(filter(None, [searchable_text(title, piece), note]))


def fuse(*rankings: Sequence[Passage]) -> list[Passage]:
    """Reciprocal-rank fusion. Of two equal scores, the earlier ranking's passage comes first."""
    fused: dict[int, Passage] = {}
    for ranking in rankings:
        for rank, passage in enumerate(ranking, start=1):
            so_far = fused[passage.chunk_id].score if passage.chunk_id in fused else 0.0
            fused[passage.chunk_id] = passage.scored(so_far + 1 / (FUSION_OFFSET + rank))
    return sorted(fused.values(), key=lambda passage: -passage.score)


def blend(ranking: Sequence[Passage], logits: Sequence[float]) -> list[Passage]:
    """Reorder the head of a ranking, for which the cross-encoder gave `logits`. The rest stays behind it."""
    floor = min([_LOWEST_LOGIT, *logits])
    blended = []
    for index, passage in enumerate(ranking):
        relevance = logits[index] if index < len(logits) else None
        score = (floor if relevance is None else relevance) - RANK_PRIOR * math.log(index + 1)
        blended.append(passage.scored(score, relevance=relevance))
    return sorted(blended, key=lambda passage: -passage.score)
