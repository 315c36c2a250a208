"""Tells small talk and requests for a person from questions, by rule and without a model.

When in doubt a message is a question: one that the sources cannot answer reaches a person anyway.
"""

import re
import unicodedata
from enum import StrEnum

import regex
from rapidfuzz import process
from rapidfuzz.distance import OSA

from apps.conversations import phrases


class Intent(StrEnum):
    QUESTION = "question"
    GREETING = "greeting"
    THANKS = "thanks"
    GOODBYE = "goodbye"
    WANTS_PERSON = "wants_person"
    ACKNOWLEDGEMENT = "acknowledgement"


# In order of precedence: "ok thanks, bye" is a goodbye.
_SMALL_TALK = {
    Intent.GOODBYE: re.compile(phrases.GOODBYE),
    Intent.THANKS: re.compile(phrases.THANKS),
    Intent.GREETING: re.compile(phrases.GREETING),
    Intent.ACKNOWLEDGEMENT: re.compile(phrases.ACKNOWLEDGEMENT),
}
_FILLER = re.compile(phrases.FILLER)
_REQUEST = re.compile(phrases.REQUEST)
_BARE_REQUEST = re.compile(phrases.BARE_REQUEST)
_NOT_ASKING_BEFORE = re.compile(phrases.NOT_ASKING_BEFORE)
_NOT_ASKING_AFTER = re.compile(phrases.NOT_ASKING_AFTER)
_CLAUSE_END = re.compile(r"[.,;:!?\n。、]| - |\bbut\b")
_BOT = re.compile(r"\b(?:chat|ro)?bots?\b")
_LONGEST_REQUEST = 6
_LONGEST_SMALL_TALK = 200
_READ_AT_EACH_END = 500


def classify(text: str) -> Intent:
    if len(text) > 2 * _READ_AT_EACH_END:
        text = f"{text[:_READ_AT_EACH_END]}\n{text[-_READ_AT_EACH_END:]}"
    clauses = [_normalised(clause) for clause in _CLAUSE_END.split(_folded(text))]
    if any(_asks_for_person(clause) or _asks_for_person(_with_request_mended(clause)) for clause in clauses):
        return Intent.WANTS_PERSON
    message = " ".join(filter(None, clauses))
    if not message:
        return Intent.GREETING if "?" in text or "👋" in text else Intent.ACKNOWLEDGEMENT
    if len(message) > _LONGEST_SMALL_TALK:
        return Intent.QUESTION
    kinds, rest = _take_small_talk(message)
    if not rest:
        return kinds[0] if kinds else Intent.GREETING
    if _BARE_REQUEST.fullmatch(rest) or _turns_from_bot(clauses):
        return Intent.WANTS_PERSON
    return Intent.QUESTION


def _asks_for_person(clause: str) -> bool:
    return any(
        not _NOT_ASKING_BEFORE.search(clause[: found.start()])
        and not _NOT_ASKING_AFTER.match(clause[found.end() :])
        for found in _REQUEST.finditer(clause)
    )


def _with_request_mended(clause: str) -> str:
    """With its end put right, if that is one slip from a usual request. Empty if it is not."""
    words = clause.split()
    for start in range(len(words))[::-1][:_LONGEST_REQUEST]:
        letters = "".join(words[start:])
        near = process.extractOne(letters, phrases.USUAL_REQUESTS.keys(), scorer=OSA.distance, score_cutoff=1)
        if near and words[start] not in phrases.NO_REQUEST:
            return " ".join([*words[:start], phrases.USUAL_REQUESTS[near[0]]])
    return ""


def _turns_from_bot(clauses: list[str]) -> bool:
    """As in "Enough with the bot, agent now"."""
    return any(_BOT.search(clause) for clause in clauses) and any(
        _BARE_REQUEST.fullmatch(_take_small_talk(clause)[1]) for clause in clauses
    )


def _take_small_talk(message: str) -> tuple[list[Intent], str]:
    """The kinds of small talk in the message, and the words that are left without it."""
    kinds = []
    for kind, pattern in _SMALL_TALK.items():
        message, count = pattern.subn(" ", message)
        if count:
            kinds.append(kind)
    return kinds, " ".join(_FILLER.sub(" ", message).split())


def _folded(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    # Latin accents go. Japanese voicing marks are outside this range and are put back together.
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f'’`]", "", decomposed))


def _normalised(clause: str) -> str:
    return " ".join(_respelled(word) for word in regex.findall(r"[\p{L}\p{M}\p{N}]+", clause))


def _respelled(word: str) -> str:
    """The phrase-book word that this one is a slip of the finger away from, if any."""
    if word in phrases.WORDS or word in phrases.LOOKALIKES or not (word.isascii() and word.isalpha()):
        return word
    for drawn_out in (re.sub(r"(.)\1+", r"\1", word), re.sub(r"(.)\1+", r"\1\1", word)):
        if drawn_out in phrases.WORDS:
            return drawn_out
    slips = 2 if len(word) >= 10 else 1
    nearest = process.extractOne(word, phrases.OFTEN_MISTYPED, scorer=OSA.distance, score_cutoff=slips)
    if nearest and len(word) >= 3:
        return nearest[0]
    return _unglued(word)


def _unglued(word: str) -> str:
    for cut in range(1, len(word)):
        head, tail = word[:cut], word[cut:]
        if head in phrases.WORDS and tail in phrases.WORDS:
            return f"{head} {tail}"
    return word
