"""Whether two questions belong together. `python -m eval gaps` measures it."""

import math
import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from apps.inference.local import DEFAULT_DIMENSION, DEFAULT_EMBEDDER, embedder, entailer
from apps.sources.analysis import keywords
from apps.sources.languages import ENGLISH, detect_language

_BY_WORDS = "words"


@dataclass(frozen=True)
class Likeness:
    question: str
    measure: str
    """Only vectors of the same measure can be compared."""
    vector: NDArray[np.float32]

    @property
    def near_enough(self) -> float:
        """The least mean similarity to the members of a group."""
        return 0.55 if self.measure == _BY_WORDS else 0.86

    def agrees_with(self, other: str) -> bool:
        """To the embedder, renting a bike is much like buying one. Entailment tells them apart."""
        if self.measure == _BY_WORDS:
            return True
        both_ways = entailer().judge([(self.question, other), (other, self.question)])
        return any(math.exp(each.entailed) > 0.5 for each in both_ways)


def likeness_of(question: str) -> Likeness:
    """To the English models, all questions in another language look alike, so those go by their words."""
    language = detect_language(question) or ENGLISH
    if language == ENGLISH:
        return Likeness(question, DEFAULT_EMBEDDER, embedder().embed_queries([question])[0])
    vector = np.zeros(DEFAULT_DIMENSION, dtype=np.float32)
    for keyword in keywords(question, [language]):
        for term, closeness in () if keyword.frames else keyword.matches.items():
            vector[zlib.crc32(term.encode()) % len(vector)] += keyword.weight * closeness
    return Likeness(question, _BY_WORDS, vector / np.float32(np.linalg.norm(vector) or 1))
