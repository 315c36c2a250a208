"""Drops running headers, running footers and page numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from apps.sources.readers.pdf.layout import Line, Page

_MARGIN = 0.14
_MAX_LINES = 3
_NUMBER = re.compile(r"\d{1,5}")

Mark = tuple[str, float, int | None]


def without_running_lines(pages: Sequence[Page]) -> list[Page]:
    """A running line stands apart in a margin, and recurs unchanged or counts up with the pages."""
    marks = [{line: _marks(line, index) for line in _marginal(page)} for index, page in enumerate(pages)]
    seen = Counter(mark for lines in marks for mark in set[Mark]().union(*lines.values()))
    enough = 2 if len(pages) <= 4 else 3
    kept = []
    for page, lines in zip(pages, marks, strict=True):
        running = {line for line in lines if any(seen[mark] >= enough for mark in lines[line])}
        kept.append(Page(page.height, [line for line in page.lines if line not in running]))
    return kept if any(page.lines for page in kept) else list(pages)


def _marginal(page: Page) -> list[Line]:
    downward = sorted(page.lines, key=lambda line: line.box.top)
    head = [line for line in _outermost(downward) if line.box.bottom < page.height * _MARGIN]
    foot = [line for line in _outermost(downward[::-1]) if line.box.top > page.height * (1 - _MARGIN)]
    return [line for line in (*head, *foot) if not line.cells]


def _outermost(lines: Sequence[Line]) -> Sequence[Line]:
    """The lines before the first gap, if there are only a few."""
    for count, (line, inner) in enumerate(pairwise(lines[: _MAX_LINES + 1]), start=1):
        if abs(inner.box.top - line.box.top) > 1.7 * line.size:
            return lines[:count]
    return lines if len(lines) == 1 else []


def _marks(line: Line, page_index: int) -> set[Mark]:
    """The line as it is, and with each of its numbers taken for the page's number."""
    marks: set[Mark] = {(line.text, line.size, None)}
    # A heading such as "Step 2", or a sentence, may count up with the pages too.
    if line.size <= 12 and not line.text.endswith("."):
        for number in _NUMBER.finditer(line.text):
            rest = line.text[: number.start()] + line.text[number.end() :]
            marks.add((rest, line.size, int(number[0]) - page_index))
            # Beside a page number that stands on its own, the chapter's name may change.
            if line.has_columns and (number.start() == 0 or number.end() == len(line.text)):
                marks.add(("", line.size, int(number[0]) - page_index))
    return marks
