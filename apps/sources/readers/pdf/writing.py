"""Joins a PDF's lines into headings, paragraphs, lists and tables."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from apps.sources import prose
from apps.sources.readers.pdf.joining import Joiner
from apps.sources.readers.pdf.layout import Line, Page
from apps.sources.readers.pdf.words import LIST_MARKER
from apps.sources.readers.tables import markdown_table, table_row

_HEADING_SCALE = 1.12
_LEADERS = re.compile(r"(?: ?\.){5,}")


def write_markdown(pages: Sequence[Page]) -> tuple[str, tuple[int, ...]]:
    """The text, and the offset at which each page starts."""
    writer = _Writer([line for page in pages for line in page.lines])
    starts = tuple(writer.add_page(page.lines) for page in pages)
    return "".join(writer.parts), starts


class _Writer:
    def __init__(self, lines: Sequence[Line]) -> None:
        sizes: Counter[float] = Counter()
        for line in [line for line in lines if not line.cells] or lines:
            sizes[line.size] += len(line.text)
        self.body_size = _body_size(sizes)
        larger = sorted((size for size in sizes if size >= self.body_size * _HEADING_SCALE), reverse=True)
        self.levels = {size: min(rank, 5) for rank, size in enumerate(larger, start=1)}
        self.joiner = Joiner([line.text for line in lines])
        self.parts: list[str] = []
        self.length = 0
        self.previous: Line | None = None
        self.previous_edge = 0.0
        self.pitch = 0.0
        self.header: tuple[str, ...] = ()
        self.in_item = False
        self.in_heading = False

    def add_page(self, lines: Sequence[Line]) -> int:
        self.pitch = _usual_pitch(lines)
        start = self.length
        for index, line in enumerate(lines):
            if line.cells:
                separator, text = self._row(line, opens_page=index == 0)
            else:
                separator, text = self._prose(line, lines[index + 1 : index + 2], opens_page=index == 0)
            self._write(separator if self.parts else "")
            start = start if index else self.length
            self._write(text)
            self.previous, self.previous_edge = line, _right_edge(line, lines[max(0, index - 8) : index + 9])
        return start

    def _write(self, text: str) -> None:
        if text:
            self.parts.append(text)
            self.length += len(text)

    def _row(self, line: Line, *, opens_page: bool) -> tuple[str, str]:
        above = self.previous.cells if self.previous else ()
        if not line.opens_table or (opens_page and len(above) == len(line.cells)):
            return ("", "") if line.cells == self.header else ("\n", table_row(line.cells))
        self.header = line.cells
        return "\n\n", markdown_table([line.cells])

    def _prose(self, line: Line, following: Sequence[Line], *, opens_page: bool) -> tuple[str, str]:
        marker, _, rest = line.text.partition(" ")
        is_item = bool(rest and LIST_MARKER.fullmatch(marker))
        if self.previous and self._continues(self.previous, line, is_item, opens_page):
            return self._join(self.previous.text, line.text), line.text
        level = self._heading_level(line, following)
        was_item, self.in_item, self.in_heading = self.in_item, is_item and not level, bool(level)
        if level:
            return "\n\n", f"{'#' * level} {line.text}"
        if not is_item:
            return "\n\n", line.text
        return "\n" if was_item else "\n\n", line.text if len(marker) > 1 else f"- {rest}"

    def _heading_level(self, line: Line, following: Sequence[Line]) -> int:
        if len(line.text) > 150 or _LEADERS.search(line.text) or not any(map(str.isalpha, line.text)):
            return 0
        if line.size in self.levels:
            return 0 if line.text.endswith(".") and len(line.text) > 40 else self.levels[line.size]
        stands_out = line.is_bold and all(below.cells or not below.is_bold for below in following)
        reads_as_one = prose.could_be_heading(line.text) or prose.is_evident_heading(line.text)
        return max(2, min(len(self.levels) + 1, 6)) if stands_out and reads_as_one else 0

    def _continues(self, above: Line, line: Line, is_item: bool, opens_page: bool) -> bool:
        if above.cells or self.levels.get(above.size) != self.levels.get(line.size):
            return False
        carries_on = line.text[0].islower() and not prose.is_stopped(above.text)
        if is_item and (self.in_item or prose.is_stopped(above.text) or not line.text[0].isdigit()):
            return False
        drop = (line.box.bottom - above.box.bottom) / line.size
        if self.in_heading:
            return not opens_page and 0 < drop < 1.6 and above.is_bold == line.is_bold and not is_item
        if opens_page or drop < 0:
            is_cut = not prose.is_stopped(above.text) and above.is_bold == line.is_bold
            return above.size == line.size and (carries_on or (is_cut and self._is_full(above, line)))
        if drop > self.pitch * 1.2:
            return False
        if carries_on:
            return True
        is_alike = above.is_bold == line.is_bold and not (above.has_columns or line.has_columns)
        return is_alike and self._is_full(above, line)

    def _is_full(self, above: Line, line: Line) -> bool:
        """Whether the line above broke because the next word would not fit on it."""
        first_word = len(line.text.partition(" ")[0]) + 2
        needed = (line.box.right - line.box.left) * min(1, first_word / len(line.text)) + line.size
        is_long = above.box.right - above.box.left > 14 * above.size
        return is_long and above.box.right + needed > self.previous_edge

    def _join(self, above: str, below: str) -> str:
        if self.joiner.drops_hyphen(above, below):
            self.parts[-1] = self.parts[-1][:-1]
            self.length -= 1
        return self.joiner.joint(above, below)


def _body_size(sizes: Counter[float]) -> float:
    """The largest size that holds a fair share of the text, so that small print makes no headings."""
    most = max(sizes.values(), default=0)
    return max(
        (size for size, count in sizes.items() if count == most or count > max(200, most / 3)), default=0
    )


def _usual_pitch(lines: Sequence[Line]) -> float:
    """The distance between the lines of a paragraph, in multiples of the type size."""
    drops = sorted(
        (below.box.bottom - above.box.bottom) / below.size
        for above, below in pairwise(lines)
        if below.box.bottom > above.box.bottom
        and not prose.is_stopped(above.text)
        and below.text[0].islower()
    )
    return drops[len(drops) // 2] if drops else 1.4


def _right_edge(line: Line, nearby: Sequence[Line]) -> float:
    return max(other.box.right for other in nearby if abs(other.box.left - line.box.left) < 4 * line.size)
