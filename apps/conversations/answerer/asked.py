"""The words of a question that an answer has to account for."""

import re
from collections.abc import Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import regex

from apps.common.words import terms
from apps.sources.analysis import FRAMING_TERMS, index_terms

_TEXTS_KEPT = 512  # One turn asks again and again about the same lines and headings.

# Words that customers and sources use for one another.
_ALIKE = """
    cost price fee charge free pay rate expensive cheap | pay paid payment | ship deliver delivery send post
    | buy bought purchase order | weigh weight heavy | expire valid expiry | phone telephone call
    | stole stolen theft steal | lost lose | broke broken damage fault faulty | change update edit switch
    | delete remove erase close | hours open | color colour | fast speed quick | forgot forgotten forget
    | shop store | cancel end stop | size big | exchange swap | holiday vacation | warranty guarantee
    | parcel package | child kid children | collect pick
"""
_GROUPS = [frozenset(terms(line)) for line in _ALIKE.split("|")]
_SYNONYMS = {
    term: frozenset[str]().union(*(group for group in _GROUPS if term in group)) for term in terms(_ALIKE)
}
_NAME_OR_CODE = re.compile(r"(?<=[a-z,] )[a-z]?[A-Z][\w-]+|\b[A-Za-z]+-?\d[\w-]*|\b\d{3,}\b")
_PERSONAL = re.compile(r"\b(?:i|me|my|we|our|you|your)\b", re.IGNORECASE)
_SEEKS_FACT = re.compile(r"\b(?:who|whom|whose|what|which|when|where|why|how)\b", re.IGNORECASE)
_NUMBER = r"(?:\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|\w+teen|twenty|thirty)\b)"
_PRICE = r"\p{Sc}|\b(?:free|dollars?|euros?|pounds?|eur|usd|gbp|no \w* ?(?:fee|cost|charge))\b"
_PERIOD = r"\b(?:second|minute|hour|day|week|month|year)s?\b|\b(?:until|immediately|daily|\w+ly basis)\b"
_PHONE_NUMBER = r"\d{3}[ .-]+\d{3}"
# What a question asks for, and what an answer to it looks like.
_SHAPES = {
    r"\bhow much (?:is|are)\b|\b(?:cost|price)s?\b": _PRICE,
    r"\bhow (?:long|soon|often|quickly)\b|\b(?:delivery|shipping|waiting|processing) times?\b": _PERIOD,
    r"\b(?<!\bmy )(?<!\bnew )(?:tele)?phone number|\bnumber (?:to|do i|can i) call": _PHONE_NUMBER,
    r"\bhow (?:much|many|far|fast|old|heavy|big)\b|\bwhat (?:time|year)|\bhours\b": rf"{_NUMBER}|\bfree\b",
}
_IMPLIED = {_PRICE: "price", _PERIOD: "time period"}
_SEEKS_STEPS = re.compile(r"\b(?:how|where) (?:do|can|to|should|would)\b|\bwhat (?:do|should) i do\b", re.I)


@dataclass(frozen=True)
class Asked:
    terms: frozenset[str]
    names: frozenset[str]
    """The terms of its names and codes, which no other word can stand in for."""
    phrases: frozenset[tuple[str, str]]
    """Its terms in adjoining pairs."""
    topic_terms: frozenset[str]
    implied_terms: frozenset[str]
    """What a heading calls the thing asked for: "time" for "how long"."""
    is_personal: bool
    seeks_fact: bool
    shape: str
    """A pattern that the answer should hold, such as a price. It may be empty."""
    seeks_steps: bool

    @classmethod
    def of(cls, question: str, topic: str) -> "Asked":
        wanted = key_terms(question)
        shape = next((shape for sign, shape in _SHAPES.items() if re.search(sign, question, re.I)), "")
        if shape == _PHONE_NUMBER:
            wanted -= key_terms("number")  # The figures stand for the word.
        return cls(
            terms=wanted,
            names=key_terms(" ".join(_NAME_OR_CODE.findall(question))),
            phrases=_phrases(question),
            topic_terms=key_terms(topic) - wanted,
            implied_terms=key_terms(_IMPLIED.get(shape, "")),
            is_personal=bool(_PERSONAL.search(question)),
            seeks_fact=bool(_SEEKS_FACT.search(question)),
            shape=shape,
            seeks_steps=bool(_SEEKS_STEPS.search(question)),
        )

    @property
    def seeks_phone_number(self) -> bool:
        return self.shape == _PHONE_NUMBER

    def phrases_in(self, text: str) -> float:
        return len(self.phrases & _phrases(text)) / max(1, len(self.phrases))

    def is_wrong_shape(self, text: str) -> bool:
        return not regex.search(self.shape, text, regex.IGNORECASE)


@lru_cache(maxsize=_TEXTS_KEPT)
def key_terms(text: str) -> frozenset[str]:
    return frozenset(terms(text)) - FRAMING_TERMS


def _phrases(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(terms(text)))


@lru_cache(maxsize=_TEXTS_KEPT)
def terms_with_initials(text: str) -> frozenset[str]:
    """Its terms, the parts of names such as `maxRetries`, and "uk" if it says "United Kingdom"."""
    names = re.findall(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+){1,3}", text)
    initials = " ".join("".join(word[0] for word in name.split()) for name in names)
    return frozenset([*terms(f"{text} {initials}"), *index_terms(text)])


def missing(wanted: Set[str], said: Set[str]) -> frozenset[str]:
    return frozenset(term for term in wanted if term not in said and said.isdisjoint(_SYNONYMS.get(term, ())))


def share_covered(wanted: Set[str], said: Set[str]) -> float:
    return 1 - len(missing(wanted, said)) / len(wanted) if wanted else 0.5
