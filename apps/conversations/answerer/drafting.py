"""Sets a reply's lines out as a draft in which every sentence is its own quotes, rendered."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from apps.conversations.answerer.page import Line, Page
from apps.sources.structure import Kind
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
    sentences = []
    for _, run in groupby(reply, key=_entry):
        lines = list(run)
        first = lines[0]
        quoted = [first.header, first] if first.kind is Kind.ROW and first.header else lines
        quotes = tuple(Quote(int(line.start < page.start), line.text) for line in quoted)
        text = render([quote.text for quote in quotes]) + _closing(lines[-1])
        sentences.append(Sentence(text, quotes, _layout(first, reply)))
    return Answer(Draft(tuple(sentences)), tuple(excerpts), confidence)


def _entry(line: Line) -> object:
    """The sentences of one list item share its bullet."""
    return line.block if line.kind in (Kind.ITEM, Kind.STEP) else line


def _closing(line: Line) -> str:
    """A mark that keeps the line from running into the next. The verifier allows these two."""
    if line.is_stopped or line.introduces or line.asks or line.words.endswith((",", ";", ".")):
        return ""
    return {Kind.HEADING: ":", Kind.SENTENCE: ".", Kind.ROW: "."}.get(line.kind, "")


def _layout(line: Line, reply: Sequence[Line]) -> str:
    if line.kind is Kind.STEP:
        return "step"
    if line.kind is Kind.ITEM or (line.kind is Kind.ROW and len(reply) > 1):
        return "item"
    return "prose"
