"""A tenant's rules applied to a text, whole or as it arrives. Both take the same path, so they agree."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from apps.policies.legible import legible
from apps.policies.patterns import Pattern

REMOVED = "[removed]"
MAX_MATCHES = 1000
"""Each search may read to the end of the text, so only a cap on their number keeps the work linear."""
_ALWAYS_RESCANNED = 256


class Action(StrEnum):
    """From the mildest to the strictest."""

    ALLOW = "allow"
    REDACT = "redact"
    HAND_OFF = "hand_off"
    BLOCK = "block"

    @property
    def stops(self) -> bool:
        return self in (Action.HAND_OFF, Action.BLOCK)


@dataclass(frozen=True)
class ActiveRule:
    name: str
    action: Action
    pattern: Pattern


@dataclass(frozen=True)
class Screening:
    text: str
    """With what the rules redact taken out. Output also ends before the first match that stops it."""
    action: Action = Action.ALLOW
    rules: tuple[str, ...] = ()
    """The names of the rules that matched, the strictest first."""


class _Scanner:
    """Finds one rule's matches, reporting each once no further text can change it."""

    def __init__(self, rule: ActiveRule) -> None:
        self.rule = rule
        self.action = Action.ALLOW
        self.settled = 0
        """No match that is still to be reported starts before this place."""
        self._matches = 0
        self._window_start = 0
        self._window: list[str] = []
        self._held = self._unread = 0

    def scan(self, piece: str, *, last: bool) -> list[tuple[int, int, Action]]:
        if self.action.stops:
            return []
        self._window.append(piece)
        self._unread += len(piece)
        # A long undecided stretch is read again only when it has grown by a quarter.
        if not last and self._held > _ALWAYS_RESCANNED and self._unread < self._held // 4:
            return []
        window, offset = "".join(self._window), self._window_start
        found, place = self._search(window, self.settled - offset, last)
        kept_from = max(place - 1, 0)  # `\b` and `^` look one character back.
        self._window, self._window_start = [window[kept_from:]], offset + kept_from
        self.settled, self._held, self._unread = offset + place, len(window) - place, 0
        return [(offset + start, offset + end, action) for start, end, action in found]

    def _search(self, window: str, place: int, last: bool) -> tuple[list[tuple[int, int, Action]], int]:
        found = []
        undecided = self._undecided(window, place, last)
        for match in self.rule.pattern.whole.finditer(window, place):
            start, end = match.span()
            if start >= undecided:
                break
            self._matches += 1
            self.action = self.rule.action if self._matches <= MAX_MATCHES else Action.BLOCK
            found.append((start, end, self.action))
            if self.action.stops:
                break
            if end > undecided:
                undecided = self._undecided(window, end, last)
        return found, undecided

    def _undecided(self, window: str, place: int, last: bool) -> int:
        return len(window) if last else int(self.rule.pattern.unfinished.search(window, place).start())


class Moderator:
    """Gives back each piece of a stream as soon as no rule can match it."""

    def __init__(self, rules: Iterable[ActiveRule], *, cut: bool = True) -> None:
        self._scanners = [_Scanner(rule) for rule in rules]
        self._cut = cut
        self._stopped = False
        self._received: list[str] = []
        self._places: list[int] = []
        self._matches: list[tuple[int, bool, int]] = []
        self._released_to = 0
        self._released: list[str] = []

    def feed(self, piece: str) -> str:
        return self._advance(piece, last=False)

    def finish(self, piece: str = "") -> str:
        return self._advance(piece, last=True)

    @property
    def action(self) -> Action:
        """The verdict so far. Once it stops the text, the rest need not be fed."""
        return max((scanner.action for scanner in self._scanners), key=_strictness, default=Action.ALLOW)

    @property
    def screening(self) -> Screening:
        matched = [scanner for scanner in self._scanners if scanner.action is not Action.ALLOW]
        matched.sort(key=lambda scanner: -_strictness(scanner.action))
        return Screening("".join(self._released), self.action, tuple(each.rule.name for each in matched))

    def _advance(self, piece: str, *, last: bool) -> str:
        if self._scanners:
            self._scan(piece, last)
            piece = self._release()
        self._released.append(piece)
        return piece

    def _scan(self, piece: str, last: bool) -> None:
        seen, offset = legible(piece), len(self._received)
        self._places.extend(offset + place for place in seen.places)
        self._received.extend(piece)
        for scanner in self._scanners:
            for start, end, action in scanner.scan(seen.text, last=last):
                # Past MAX_MATCHES a redacting rule reads no further, so what follows is always cut.
                if self._cut or scanner.rule.action is Action.REDACT:
                    match = self._places[start], not action.stops, self._places[end - 1] + 1
                    heapq.heappush(self._matches, match)

    def _release(self) -> str:
        searching = [scanner.settled for scanner in self._scanners if not scanner.action.stops]
        settled = min(searching, default=len(self._places))
        safe = self._places[settled] if settled < len(self._places) else len(self._received)
        parts: list[str] = []
        while self._matches and self._matches[0][0] < safe and not self._stopped:
            start, redacts, end = heapq.heappop(self._matches)
            if start >= self._released_to:
                parts += [*self._received[self._released_to : start], REMOVED if redacts else ""]
            self._released_to, self._stopped = max(self._released_to, end), not redacts
        if not self._stopped:
            parts += self._received[self._released_to : safe]
            self._released_to = max(self._released_to, safe)
        return "".join(parts)


def screen(text: str, rules: Iterable[ActiveRule], *, cut: bool) -> Screening:
    moderator = Moderator(rules, cut=cut)
    moderator.finish(text)
    return moderator.screening


def _strictness(action: Action) -> int:
    return list(Action).index(action)
