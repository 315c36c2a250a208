"""Swaps personal data for placeholders on the way to a provider or a trace, and back again."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from apps.policies.personal_data import Finding, Kind, find_personal_data

__all__ = ["Kind", "Redactor", "RestoringStream"]

_QUOTED = "TEXT"
"""Stands for text that itself reads like a placeholder which is already taken."""
_LABELS = "|".join([*(kind.name for kind in Kind), _QUOTED])
_PLACEHOLDER = re.compile(rf"\[(?:{_LABELS})_[0-9]{{1,9}}\]")


class Redactor:
    """Use one for all the texts of a request, so that a value has the same placeholder in each."""

    def __init__(
        self, kinds: Iterable[Kind] = Kind, *, find: Callable[[str], list[Finding]] = find_personal_data
    ) -> None:
        self._kinds, self._find = frozenset(kinds), find
        self._placeholders: dict[str, str] = {}
        self._values: dict[str, str] = {}
        self._beginnings: set[str] = set()
        self._last_number: Counter[str] = Counter()
        self.counts: dict[str, int] = {}
        """How many different values of each kind have been replaced."""

    def redact(self, text: str) -> str:
        if not self._kinds:
            return text
        for lookalike in _PLACEHOLDER.findall(text):
            self._values.setdefault(lookalike, lookalike)
        parts, place = [], 0
        for start, end, kind in self._find(text):
            if kind in self._kinds:
                parts += [self._quote(text[place:start]), self._replace(text[start:end], kind)]
                place = end
        return "".join([*parts, self._quote(text[place:])])

    def restore(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self._values.get(found[0], found[0]), text)

    def restoring_stream(self) -> "RestoringStream":
        return RestoringStream(self)

    def begins_placeholder(self, text: str) -> bool:
        return text in self._beginnings

    def _replace(self, value: str, kind: Kind) -> str:
        if value not in self._placeholders:
            self.counts[kind.value] = self.counts.get(kind.value, 0) + 1
        return self._placeholder(value, kind.name)

    def _quote(self, text: str) -> str:
        def quoted(found: re.Match[str]) -> str:
            return found[0] if self._values[found[0]] == found[0] else self._placeholder(found[0], _QUOTED)

        return _PLACEHOLDER.sub(quoted, text)

    def _placeholder(self, value: str, label: str) -> str:
        while value not in self._placeholders:
            self._last_number[label] += 1
            placeholder = f"[{label}_{self._last_number[label]}]"
            if placeholder not in self._values:
                self._placeholders[value], self._values[placeholder] = placeholder, value
                self._beginnings.update(placeholder[:end] for end in range(1, len(placeholder)))
        return self._placeholders[value]


class RestoringStream:
    """Holds back only the beginning of a placeholder, until the next piece shows what it is."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._held = ""

    def feed(self, piece: str) -> str:
        text = self._held + piece
        head, bracket, tail = text.rpartition("[")
        text, self._held = (
            (head, bracket + tail) if self._redactor.begins_placeholder(bracket + tail) else (text, "")
        )
        return self._redactor.restore(text)

    def finish(self) -> str:
        held, self._held = self._held, ""
        return held
