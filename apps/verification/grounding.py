"""The certain check on exact values: each stands in the evidence, and is said there of the same thing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from apps.verification.evidence import Library, Match, Span
from apps.verification.tokens import Kind, Token

# How much better another value must fit the claim's wording before the claim has the wrong one.
RIVAL_RATIO = 1.25
RIVAL_MARGIN = 0.15
MAX_OCCURRENCES = 60
_HEADING_NEARNESS = 0.6
_PREVIOUS_NEARNESS = 0.2
_LISTED_KINDS = (Kind.NAME, Kind.MONTH, Kind.WEEKDAY, Kind.CODE)


@dataclass(frozen=True)
class Grounding:
    fault: str = ""
    spans: tuple[Span, ...] = ()
    """Where the values stand."""
    doubt: float = 0.0
    """By how much the best rival value fits better than the claim's own."""


def ground_values(tokens: Sequence[Token], match: Match, library: Library) -> Grounding:
    spans, doubt = [], 0.0
    for value in _values(tokens, library):
        wording = _Wording(value, tokens, library)
        own = list(islice(_occurrences(value, match.citable), MAX_OCCURRENCES))
        if not own and not _is_named_elsewhere(value, library):
            return Grounding(_absence(value, match))
        fit, span, token = max(((wording.fit(*at), *at) for at in own), key=_first, default=(0.0, None, None))
        rivals = islice(_rivals(value, tokens, match, span, token), MAX_OCCURRENCES)
        rival_fit, rival = max(((wording.fit(*at), at[1]) for at in rivals), key=_first, default=(0.0, value))
        if rival_fit > fit * RIVAL_RATIO + RIVAL_MARGIN:
            return Grounding(f'Where the claim has "{value.text}", the source has "{rival.text}".')
        doubt = max(doubt, rival_fit - fit)
        spans.append(span)
    return Grounding(spans=tuple(filter(None, spans)), doubt=doubt)


def _first(scored: tuple[float, *tuple[object, ...]]) -> float:
    return scored[0]


def _values(tokens: Sequence[Token], library: Library) -> Iterator[Token]:
    for token in tokens:
        if token.kind is not Kind.WORD:
            yield token
        elif token.text[0].isupper() and token.key in library.names:
            yield replace(token, kind=Kind.NAME)


def _occurrences(value: Token, spans: Sequence[Span]) -> Iterator[tuple[Span, Token]]:
    for span in spans:
        for token in span.tokens + span.context_tokens:
            if _is_same(value, token) and value.measure.fits(token.measure):
                yield span, token


def _is_same(value: Token, token: Token) -> bool:
    if value.kind is Kind.LINK and token.kind is Kind.LINK:
        address = token.key.split("://")[-1]
        return value.key in (token.key, address, address.removeprefix("www."))
    return value.key == token.key


def _is_named_elsewhere(value: Token, library: Library) -> bool:
    """A sentence's subject is often named only once in a source, and sometimes only in full."""
    return value.kind is Kind.NAME and (value.key in library.frequency or value.text in library.initials)


def _absence(value: Token, match: Match) -> str:
    if value.kind is Kind.NUMBER and any(value.key in span.keys for span in match.citable):
        return f'The evidence gives "{value.text}" with another unit or limit.'
    return (
        f'The {value.kind} "{value.key if value.kind is Kind.LINK else value.text}" is not in the evidence.'
    )


def _rivals(
    value: Token, claim: Sequence[Token], match: Match, own_span: Span | None, own: Token | None
) -> Iterator[tuple[Span, Token]]:
    """Other values of the same kind, which the claim may have been meant to hold."""
    claimed = {token.key for token in claim}
    for span in match.candidates:
        for token in span.tokens:
            if token.kind is not value.kind or _is_same(value, token):
                continue
            if value.kind in _LISTED_KINDS and (
                token.key in claimed or (span is own_span and own and _are_listed_together(span, token, own))
            ):
                continue
            if not value.measure.unit or token.measure.unit in ("", value.measure.unit):
                yield span, token


def _are_listed_together(span: Span, one: Token, other: Token) -> bool:
    """As in "France, Spain and Italy", where what is said of one is said of all."""
    first, last = sorted((one.place, other.place))
    return all(token.kind is one.kind for token in span.tokens if first < token.place < last)


class _Wording:
    """The words around one value of a claim."""

    def __init__(self, value: Token, claim: Sequence[Token], library: Library) -> None:
        nearest_last = sorted(claim, key=lambda token: -abs(token.place - value.place))
        self.offsets = {
            token.key: token.place - value.place for token in nearest_last if token.key != value.key
        }
        self.library = library

    def fit(self, span: Span, at: Token) -> float:
        """How alike the words around `at` are, counting near words and rare words most."""
        nearness = dict.fromkeys(span.previous.keys if span.previous else (), _PREVIOUS_NEARNESS)
        nearness |= {token.key: _HEADING_NEARNESS for token in span.context_tokens}
        for token in span.tokens:
            if token.key in self.offsets and token is not at:
                offset = token.place - at.place
                alike = (_nearness(offset) + 1 / (1 + abs(offset - self.offsets[token.key]))) / 2
                nearness[token.key] = max(alike, nearness.get(token.key, 0.0))
        return sum(
            self.library.weight(key) * _nearness(offset) * nearness.get(key, 0.0)
            for key, offset in self.offsets.items()
        )


def _nearness(offset: int) -> float:
    return 4 / (3 + abs(offset))
