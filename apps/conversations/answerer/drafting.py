"""Sets a reply's lines out as a draft in which every sentence is its own quotes, rendered."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from apps.conversations.answerer.page import Line, Page
from apps.sources.structure import LISTED, Kind
from apps.sources.values import Passage
from apps.verification.rendering import render
from apps.verification.values import Draft, Quote, Sentence


@dataclass(frozen=True)
class Excerpt:
    """`text` is exactly `document_text[start : start + len(text)]`."""

    passage: Passage
    start: int
    text: str


@dataclass(frozen=True)
class Answer:
    draft: Draft
    excerpts: tuple[Excerpt, ...]
    """What each `Quote.source` indexes."""
    confidence: float


@dataclass(frozen=True)
class Abstention:
    confidence: float


def write_draft(page: Page, reply: Sequence[Line], confidence: float) -> Answer:
    excerpts = [Excerpt(page.passage, page.start, page.text)]
    if page.lead_in:
        excerpts.append(Excerpt(page.passage, page.passage.piece.lead_in_start, page.lead_in))
    entries = _entries(reply)
    sentences = (Sentence(_text(entry), _quotes(page, entry), _layout(entry, entries)) for entry in entries)
    return Answer(Draft(tuple(sentences)), tuple(excerpts), confidence)


def _entries(reply: Sequence[Line]) -> list[list[Line]]:
    """An item's sentences share its bullet, and what is nested in a step shares its number."""
    entries: list[list[Line]] = []
    for line in reply:
        if entries and _belongs_to(entries[-1][0], line):
            entries[-1].append(line)
        else:
            entries.append([line])
    return entries


def _belongs_to(first: Line, line: Line) -> bool:
    is_nested = first.kind is Kind.STEP and (line.level > first.level or line.kind is Kind.CODE)
    return is_nested or (first.kind in LISTED and line.block == first.block)


def _quoted(line: Line) -> list[Line]:
    return [line.header, line] if line.kind is Kind.ROW and line.header else [line]


def _quotes(page: Page, entry: Sequence[Line]) -> tuple[Quote, ...]:
    return tuple(Quote(int(part.start < page.start), part.text) for line in entry for part in _quoted(line))


def _text(entry: Sequence[Line]) -> str:
    """The rendering of its quotes but for line breaks and a closing mark, which the verifier allows."""
    blocks = (" ".join(map(_rendered, lines)) for _, lines in groupby(entry, key=lambda line: line.block))
    return "\n".join(blocks) + _closing(entry[-1])


def _rendered(line: Line) -> str:
    return line.text if line.kind is Kind.CODE else render([part.text for part in _quoted(line)])


def _closing(line: Line) -> str:
    """A mark that keeps the line from running into the next."""
    if (
        line.kind is Kind.CODE
        or line.is_stopped
        or line.introduces
        or line.asks
        or line.words.endswith((",", ";", "."))
    ):
        return ""
    if re.search(r"[/@]\S*$", line.text):
        return ""  # It would read as part of the address.
    return {Kind.HEADING: ":", Kind.SENTENCE: ".", Kind.ROW: "."}.get(line.kind, "")


def _layout(entry: Sequence[Line], entries: Sequence[Sequence[Line]]) -> str:
    kind = entry[0].kind
    # One step taken from a long list is not step 1.
    if kind is Kind.STEP and sum(other[0].kind is Kind.STEP for other in entries) > 1:
        return "step"
    if kind is Kind.CODE:
        return "code"
    if kind in LISTED or (kind is Kind.ROW and len(entries) > 1):
        return "item"
    return "prose"
