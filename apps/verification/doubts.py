"""Reasons not to trust the scorer's pass. Unlike a certain check, a better judge could overrule them."""

import regex

from apps.common.words import STOP_WORDS, terms
from apps.verification.claims import Statement
from apps.verification.evidence import Match

# Short words of the commonest other languages that use the Latin alphabet.
_FOREIGN = regex.compile(
    r"(?:el|la|los|las|de|del|que|por|para|con|una?|es|se|en|le|les|des|du|est|sont|pas|ne|et|vous|der|das|und"
    r"|ist|sind|nicht|keine?|sie|mit|eine?|het|een|niet|geen|zijn|il|di|che|sono|os|em|um|uma|och|inte|ikke|og"
    r"|er|nie|jest|ei|ja|tidak|dan|yang|bir|ve)|.*[^\x00-\x7f].*"
)
_NOT_ONLY_ENGLISH = frozenset(
    {"a", "no", "do", "me", "s", "t", "so", "in", "an", "on", "i", "as", "was", "am"}
)
_CONDITION = regex.compile(
    r"(?i)\b(?:unless|except|excluding|provided\sthat|as\slong\sas|(?<!not\s)only|(?<!(?:even|as|see|check)\s)if)\b"
    r"([^,;.:()]*+)"
)
_BEFORE_ONLY = regex.compile(r"(?i)((?:\S++\s){1,2})only\s?(?:[,;.:)]|$)")
# A claim that shares this much of its wording with one sentence is a copy of it, not a summary.
_COPIED = 0.9


def is_english(text: str) -> bool:
    words = regex.findall(r"\p{L}++", text.lower())
    english = sum(word in STOP_WORDS and word not in _NOT_ONLY_ENGLISH for word in words)
    return sum(_FOREIGN.fullmatch(word) is not None for word in words) <= english


def dropped_condition(statement: Statement, match: Match, stated: frozenset[str]) -> str:
    """The condition of the sentence that the statement copies, when none of its terms is `stated`."""
    keys = {token.key for token in statement.tokens}
    if not match.chosen or len(keys & match.chosen[0].keys) < _COPIED * len(keys):
        return ""
    wording = match.chosen[0].wording
    for condition in (*_CONDITION.finditer(wording), *_BEFORE_ONLY.finditer(wording)):
        needed = set(terms(condition[1]))
        if needed and len(needed & stated) < len(needed) / 2:
            return condition[0].strip(" ,;.:)")
    return ""
