"""A fitted blend of the keyword and vector searches, which also weighs the page that each chunk is on."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from apps.sources.values import Passage

WEIGHTS_FILE = Path(__file__).with_name("fusion.json")

# Scores are scaled to the head of each search, so that asking for more results does not change the order.
_SCALED_TO = 50
# In characters. A page says the general thing first. The bonus for that levels off, to spare long manuals.
_HALF_AS_EARLY = 1_500

Evidence = dict[str, float]


def weigh(dense: Sequence[Passage], keyword: Sequence[Passage]) -> list[Passage]:
    """Both searches' passages, best first, each with the chance that it is the one wanted."""
    weights = fusion_weights()
    merits = [
        (passage, sum(weight * signals[name] for name, weight in weights.items()))
        for passage, signals in evidence(dense, keyword)
    ]
    total = sum(math.exp(merit) for _, merit in merits)
    return [
        passage.scored(merit, chance=math.exp(merit) / total)
        for passage, merit in sorted(merits, key=lambda pair: -pair[1])
    ]


def evidence(dense: Sequence[Passage], keyword: Sequence[Passage]) -> list[tuple[Passage, Evidence]]:
    """No signal depends on the scale of a search's scores, so the weights serve any embedder."""
    passages = {passage.chunk_id: passage for passage in (*dense, *keyword)}.values()
    meaning, words = _by_meaning(dense), _by_words(keyword, passages)
    page_meaning, page_words = _best_of_page(meaning, passages), _best_of_page(words, passages)
    return [
        (
            passage,
            {
                "words": words[passage.chunk_id],
                "meaning": meaning.get(passage.chunk_id, 0.0),
                "page_words": page_words[passage.document_id],
                "page_meaning": page_meaning[passage.document_id],
                "early": 1 / (1 + passage.piece.start / _HALF_AS_EARLY),
            },
        )
        for passage in passages
    ]


@cache
def fusion_weights() -> Mapping[str, float]:
    """`python -m eval refit` writes them."""
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))


def _by_meaning(dense: Sequence[Passage]) -> dict[int, float]:
    head = [passage.score for passage in dense[:_SCALED_TO]] or [0.0]
    low, spread = min(head), max(max(head) - min(head), 1e-9)
    return {passage.chunk_id: max(0.0, passage.score - low) / spread for passage in dense}


def _by_words(keyword: Sequence[Passage], passages: Iterable[Passage]) -> dict[int, float]:
    """A chunk that a full list leaves out may be nearly as good as the last one in it."""
    best = keyword[0].score if keyword else 1.0
    floor = keyword[_SCALED_TO - 1].score if len(keyword) >= _SCALED_TO else 0.0
    scores = {passage.chunk_id: passage.score for passage in keyword}
    return {passage.chunk_id: max(floor, scores.get(passage.chunk_id, 0.0)) / best for passage in passages}


def _best_of_page(scores: Mapping[int, float], passages: Iterable[Passage]) -> dict[str, float]:
    best: dict[str, float] = defaultdict(float)
    for passage in passages:
        best[passage.document_id] = max(best[passage.document_id], scores.get(passage.chunk_id, 0.0))
    return best
