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
    seen: Counter[Mark] = Counter()
    for index, page in enumerate(pages):
        seen.update({mark for line in _apart(page) for mark in _marks(line, page, index)})
    running = {mark for mark, count in seen.items() if count >= (2 if len(pages) <= 4 else 3)}
    kept = [
        Page(page.height, [line for line in page.lines if running.isdisjoint(_marks(line, page, index))])
        for index, page in enumerate(pages)
    ]
    return kept if any(page.lines for page in kept) else list(pages)


def _apart(page: Page) -> list[Line]:
    downward = sorted(page.lines, key=lambda line: line.box.top)
    return [*_outermost(downward), *_outermost(downward[::-1])]


def _outermost(lines: Sequence[Line]) -> Sequence[Line]:
    """The lines before the first gap, if there are only a few."""
    for count, (line, inner) in enumerate(pairwise(lines[: _MAX_LINES + 1]), start=1):
        if abs(inner.box.top - line.box.top) > 1.7 * line.size:
            return lines[:count]
    return lines if len(lines) == 1 else []


def _marks(line: Line, page: Page, page_index: int) -> set[Mark]:
    """The line as it is, and with each of its numbers taken for the page's number."""
    if line.cells or (line.box.bottom > page.height * _MARGIN and line.box.top < page.height * (1 - _MARGIN)):
        return set()
    marks: set[Mark] = {(line.text, line.size, None)}
    # A heading such as "Step 2", or a sentence, may count up with the pages too.
    is_heading = line.size > 12 or (line.is_bold and line.box.top < page.height / 2 and not line.has_columns)
    if line.text.isdigit() or not (is_heading or line.text.endswith(".")):
        for number in _NUMBER.finditer(line.text):
            rest = line.text[: number.start()] + line.text[number.end() :]
            marks.add((rest, line.size, int(number[0]) - page_index))
            # Beside a page number that stands on its own, the chapter's name may change.
            if line.has_columns and (number.start() == 0 or number.end() == len(line.text)):
                marks.add(("", line.size, int(number[0]) - page_index))
    return marks
