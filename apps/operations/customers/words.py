"""Knows a customer's words in a copy that is linked to nothing, such as a question in the playground."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from apps.conversations.models import Message
from apps.evals.models import Case
from apps.gaps.models import Unanswered
from apps.policies.redaction import Redactor

# Copies are often cut short. A test case's name, the shortest, keeps 190 characters.
_BEGINNING = 120
# In bytes, so that it is about as much in any script. Less could stand in another's text by chance.
_TELLING = 20
_REDACTED_WITHIN = 1000
_NOT_WORDS = re.compile(r"\\[nrt]|_\d+\]|\W")  # JSON's line breaks, and the numbers of placeholders.


def beginnings_of(texts: Iterable[str]) -> dict[str, str]:
    """How each text begins in a copy, redacted or not, with how it began as it was written."""
    return {
        plain: text[:_BEGINNING]
        for text in {text[:_REDACTED_WITHIN] for text in texts}
        for copy in (text, Redactor().redact(text))
        if (plain := _plain(copy)[:_BEGINNING])
    }


def is_telling(text: str) -> bool:
    return len(text.encode()) >= _TELLING


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(item)


class OwnWords:
    """Use it once their conversations are gone. What others have said too is not theirs to erase."""

    def __init__(self, said: Mapping[str, str]) -> None:
        self._said = said
        self._words = {plain: sorted(plain.split(), key=len, reverse=True) for plain in said}
        self._is_own: dict[str, bool] = {}

    def stand_in(self, value: Any) -> bool:
        """Whether a text, or any text inside a JSON value, holds one of their messages."""
        return any(self._only_theirs(plain) for text in _strings_in(value) for plain in self._found_in(text))

    def _found_in(self, text: str) -> list[str]:
        # Making a text plain is slow, and nearly every text lacks one of the words.
        has = text.casefold().__contains__
        likely = [plain for plain, words in self._words.items() if all(map(has, words))]
        whole = _plain(text) if likely else ""
        return [plain for plain in likely if _holds(whole, plain)]

    def _only_theirs(self, plain: str) -> bool:
        if plain not in self._is_own:
            self._is_own[plain] = not self._is_also_anothers(plain)
        return self._is_own[plain]

    def _is_also_anothers(self, plain: str) -> bool:
        test, written = "icontains" if is_telling(plain) else "iexact", self._said[plain]
        by_people = Message.objects.filter(conversation__is_trial=False).exclude(role=Message.Role.ASSISTANT)
        return (
            any(_holds(text, plain) for text in self._in_test_cases)
            or by_people.filter(**{f"text__{test}": written}).exists()
            or Unanswered.objects.filter(**{f"wording__{test}": written}).exists()
        )

    @cached_property
    def _in_test_cases(self) -> set[str]:
        return {*map(_plain, _strings_in(list(Case.objects.values_list("content", flat=True))))}


def _holds(text: str, plain: str) -> bool:
    return plain in text if is_telling(plain) else plain == text


def _plain(text: str) -> str:
    return " ".join(_NOT_WORDS.sub(" ", text).casefold().split())
