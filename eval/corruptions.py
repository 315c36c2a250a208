"""Makes false sentences out of true ones by changing one thing, without using the verifier's own parsing."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_VALUES = {
    "number": re.compile(
        r"(?<![\w.,/:-])(?<!assage )(?<!assages )(?<!assages \d and )(?<!tep )"
        r"\d+(?:[.,]\d+)*(?![\w/:]|[.,]\d)"
    ),
    "date": re.compile(
        r"\b(?:January|February|March|April|June|July|August|(?:Sept|Nov|Dec)ember|October)\b"
    ),
    "name": re.compile(r"(?<=[a-z] )(?!Passage)[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*\b"),
}
_OUTSIDERS = {
    "number": ("17", "43", "86", "235", "1,900"),
    "date": ("February", "June", "October", "December"),
    "name": ("Lisbon", "Norway", "Platinum", "Firefox"),
}
_NEGATED = re.compile(
    r"(?<=\b(?:is|do)) not\b|(?<=\b(?:are|was|did|may)) not\b|(?<=\b(?:does|will)) not\b|(?<=\bcan)not\b"
)
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|can|will|should|must)\b(?!['’])")


@dataclass(frozen=True)
class Corruption:
    kind: str
    text: str


def corruptions(sentence: str, sources: Sequence[str], chance: random.Random) -> Iterator[Corruption]:
    source = " ".join(sources)
    for kind, pattern in _VALUES.items():
        if not (found := list(pattern.finditer(sentence))):
            continue
        old = chance.choice(found)
        inside = sorted({new for new in pattern.findall(source) if new not in old[0] and old[0] not in new})
        outside = [new for new in _OUTSIDERS[kind] if new.lower() not in source.lower() and new != old[0]]
        for label, options in (
            (f"{kind} from the same source", inside),
            ("value not in the source", outside),
        ):
            if options:
                yield Corruption(
                    label, sentence[: old.start()] + chance.choice(options) + sentence[old.end() :]
                )
    if _NEGATED.search(sentence):
        yield Corruption("negation dropped", _NEGATED.sub("", sentence, count=1))
    elif _AUXILIARY.search(sentence):
        yield Corruption("negation added", _AUXILIARY.sub(r"\g<0> not", sentence, count=1))
