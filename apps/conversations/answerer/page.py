"""A passage and the text around it, as lines that know what governs them."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from apps.common.markup import label
from apps.common.words import count_words
from apps.sources.structure import LISTED, UNMARKED_LEVEL, Kind, block_units, blocks
from apps.sources.values import Passage
from apps.verification.rendering import render, render_row

_CLOSERS = "*_\"'’”»)」 "
_ADDRESS = re.compile(r"\s*\(?https?://\S+")
_STRAY_NUMBER = re.compile(r"\d{1,2}[.)]")
_STOPS = tuple(".!。！।")


@dataclass(frozen=True, eq=False)
class Line:
    """A sentence, heading, table row or code block with its fences. `start` is its offset in the document."""

    start: int
    text: str
    kind: Kind
    block: int
    level: int
    headings: tuple["Line", ...] = ()
    header: "Line | None" = None

    @cached_property
    def words(self) -> str:
        """What it says, without markup or addresses."""
        if self.kind is Kind.ROW:
            return _ADDRESS.sub("", render_row(self.header.text if self.header else "", self.text))
        if self.kind is Kind.CODE:
            return " ".join(self.text.partition("\n")[2].rstrip("`~").split())
        return label(self.text)

    @cached_property
    def size(self) -> int:
        return count_words(self.words)

    @property
    def introduces(self) -> bool:
        return self.kind is not Kind.ROW and self.text.rstrip(_CLOSERS).endswith((":", "："))

    @property
    def asks(self) -> bool:
        return self.kind is not Kind.ROW and self.text.rstrip(_CLOSERS).endswith(("?", "？", "؟"))

    @property
    def is_garbled(self) -> bool:
        """Code that has lost a fence, as when a long block was cut."""
        return self.kind is Kind.CODE and render([self.text]) != self.text

    @property
    def is_stopped(self) -> bool:
        return self.text.rstrip(_CLOSERS).endswith(_STOPS)


class Page:
    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        piece = passage.piece
        self.start = piece.start - len(passage.before)
        self.text = passage.before + piece.text + passage.after
        self.lead_in = piece.lead_in if piece.lead_in_start < self.start else ""
        self.lines = self._read()
        self._places = {line: place for place, line in enumerate(self.lines)}

    @cached_property
    def own_lines(self) -> list[Line]:
        piece = self.passage.piece
        return [line for line in self.lines if piece.start <= line.start < piece.end]

    def before(self, line: Line) -> list[Line]:
        """The lines above it in its section, nearest first."""
        return _until_heading(self.lines[: self._places[line]][::-1])

    def after(self, line: Line) -> list[Line]:
        return _until_heading(self.lines[self._places[line] + 1 :])

    def block(self, line: Line) -> list[Line]:
        """The whole paragraph or list item."""
        return [other for other in self.lines if other.block == line.block]

    def _read(self) -> list[Line]:
        # A lead-in is put back above the text, so that the rows or items below are read as such.
        prefix = f"{self.lead_in}\n" if self.lead_in else ""
        text = prefix + self.text
        lines: list[Line] = []
        headings: tuple[Line, ...] = ()
        header = None
        found = list(enumerate(blocks(text)))
        code = {at: block for at, block in found if block.kind is Kind.CODE}
        for unit in (unit for at, block in found for unit in block_units(text, block, at)):
            if fenced := code.get(unit.block):
                unit = replace(unit, start=fenced.start, end=fenced.end)
            if unit.kind is Kind.SENTENCE and _STRAY_NUMBER.fullmatch(text, unit.start, unit.end):
                continue
            shift = self.passage.piece.lead_in_start if unit.start < len(prefix) else self.start - len(prefix)
            end = min(unit.end, len(self.lead_in)) if unit.start < len(prefix) else unit.end
            place = (unit.start + shift, text[unit.start : end])
            line = Line(*place, unit.kind, unit.block, unit.level, headings, header)
            if _is_asked_and_answered(line, lines):
                line = Line(*place, Kind.HEADING, unit.block, UNMARKED_LEVEL + 1)
            if line.kind is Kind.HEADING:
                headings = (*(above for above in headings if above.level < line.level), line)
            if line.kind is not Kind.ROW:
                header = line if line.kind is Kind.TABLE_HEADER else None
            lines.append(line)
        return lines


def _is_asked_and_answered(line: Line, above: list[Line]) -> bool:
    """A question that opens a paragraph heads what follows, as in a list of frequent questions."""
    opens = not above or above[-1].block != line.block
    return line.asks and opens and line.kind not in (*LISTED, Kind.HEADING, Kind.CODE, Kind.TABLE_HEADER)


def _until_heading(lines: list[Line]) -> list[Line]:
    end = next((at for at, line in enumerate(lines) if line.kind is Kind.HEADING), len(lines))
    return lines[:end]
