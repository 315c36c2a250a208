"""Mends slips in a question with the words of the passages that it found."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from rapidfuzz.distance import OSA

from apps.common.words import STOP_WORDS, terms
from apps.inference.local.catalogue import EMBEDDER
from apps.inference.local.store import TOKENIZER_FILE, model_folder

_WORD = re.compile(r"(?<![\w'’@/-])[A-Za-z]{4,24}(?![\w'’@/-])")
_TWO_SLIPS_FROM = 9


def respell(question: str, texts: Iterable[str]) -> str:
    """A real word is never changed, however near: "rent" must not become "sent"."""
    doubtful = {word for word in map(str.lower, _WORD.findall(question)) if not _is_word(word)}
    said = " ".join(texts).lower() if doubtful else ""
    doubtful = {word for word in doubtful if not _stands_in(word, said)}
    if not doubtful:
        return question
    seen = Counter(_WORD.findall(said))
    stems = set(terms(" ".join(seen)))
    seen.update(STOP_WORDS)
    mended = {word: _nearest(word, seen) for word in doubtful if not stems.issuperset(terms(word))}
    return _WORD.sub(lambda found: mended.get(found[0].lower()) or found[0], question)


def _stands_in(word: str, said: str) -> bool:
    at = said.find(word)
    while at >= 0 and not ((found := _WORD.match(said, at)) and found[0] == word):
        at = said.find(word, at + 1)
    return at >= 0


def _nearest(word: str, seen: Counter[str]) -> str | None:
    slips = 2 if len(word) >= _TWO_SLIPS_FROM else 1
    near = [
        (distance, -count, other)
        for other, count in seen.items()
        if other[0] in word[:2] and (distance := OSA.distance(word, other, score_cutoff=slips)) <= slips
    ]
    return min(near)[2] if near else None


def _is_word(word: str) -> bool:
    stem = word.removesuffix("s")
    return not _dictionary().isdisjoint((word, stem, f"{stem}s", f"{stem.removesuffix('e')}ed"))


@cache
def _dictionary() -> frozenset[str]:
    """The embedder's vocabulary holds some 20,000 common English words."""
    tokenizer = model_folder(EMBEDDER, lambda _: None) / TOKENIZER_FILE
    return frozenset(json.loads(tokenizer.read_bytes())["model"]["vocab"])
