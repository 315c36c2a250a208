"""The words of a question that an answer has to account for."""

import re
from collections.abc import Set
from dataclasses import dataclass

from apps.common.words import terms

# Words that frame a question, which its answer need not repeat.
_FRAMING = """
    need want wanna like know tell get got give go make take find help ask question wonder look try mean say
    able possible way thing something anything someone anyone information info detail more much many long often
    far still really actually exactly now today there happen okay ok yes hi hello thanks thank sorry learn
    explain understand let see offer provide available come use work kind type sort may must one im ive id
    dont doesnt cant wont isnt hasnt havent didnt whats hows u ur pls out up over from regarding
"""
_FRAMING_TERMS = frozenset(terms(_FRAMING))
# A customer's word, then words that a source says the same with.
_SAME = """
    cost price fee charge free pay rate expensive cheap | ship deliver delivery send post | buy purchase order
    | weigh weight heavy | expire valid expiry | phone telephone call | stole stolen theft steal | lost lose
    | broke broken damage fault faulty | change update edit switch | delete remove erase close | hours open
    | color colour | fast speed quick | forgot forgotten forget | shop store | cancel end stop | size big
"""
_ALIKE = {term: group for line in _SAME.split("|") for group in [frozenset(terms(line))] for term in group}
_NAME_OR_CODE = re.compile(r"(?<=[a-z,] )[a-z]?[A-Z][\w-]+|\b[A-Za-z]+-?\d[\w-]*|\b\d{3,}\b")
_PERSONAL = re.compile(r"\b(?:i|me|my|we|our|you|your)\b", re.IGNORECASE)
_SEEKS_FACT = re.compile(r"\b(?:who|whom|whose|what|which|when|where|why|how)\b", re.IGNORECASE)
_SEEKS_AMOUNT = re.compile(
    r"\bhow (?:much|many|long|far|often|fast|old|heavy|big|soon)\b|\b(?:cost|price)\b", re.I
)
_SEEKS_STEPS = re.compile(r"\b(?:how|where) (?:do|can|to|should|would)\b|\bwhat (?:do|should) i do\b", re.I)


@dataclass(frozen=True)
class Asked:
    terms: frozenset[str]
    names: frozenset[str]
    """The terms of its names and codes, which no other word can stand in for."""
    topic_terms: frozenset[str]
    is_personal: bool
    seeks_fact: bool
    seeks_amount: bool
    seeks_steps: bool

    @classmethod
    def of(cls, question: str, topic: str) -> "Asked":
        wanted = key_terms(question)
        return cls(
            terms=wanted,
            names=key_terms(" ".join(_NAME_OR_CODE.findall(question))),
            topic_terms=key_terms(topic) - wanted,
            is_personal=bool(_PERSONAL.search(question)),
            seeks_fact=bool(_SEEKS_FACT.search(question)),
            seeks_amount=bool(_SEEKS_AMOUNT.search(question)),
            seeks_steps=bool(_SEEKS_STEPS.search(question)),
        )


def key_terms(text: str) -> frozenset[str]:
    return frozenset(terms(text)) - _FRAMING_TERMS


def terms_with_initials(text: str) -> frozenset[str]:
    """Its terms, and "uk" if it says "United Kingdom"."""
    names = re.findall(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+){1,3}", text)
    initials = " ".join("".join(word[0] for word in name.split()) for name in names)
    return frozenset(terms(f"{text} {initials}"))


def missing(wanted: Set[str], said: Set[str]) -> frozenset[str]:
    return frozenset(term for term in wanted if term not in said and said.isdisjoint(_ALIKE.get(term, ())))


def share_covered(wanted: Set[str], said: Set[str]) -> float:
    return 1 - len(missing(wanted, said)) / len(wanted) if wanted else 0.5
