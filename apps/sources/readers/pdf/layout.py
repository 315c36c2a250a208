"""Groups a page's words into lines and table rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median_high

from apps.sources.readers.pdf.columns import (
    aligned_runs,
    on_one_line,
    split_columns,
    split_lines,
    under_header,
)
from apps.sources.readers.pdf.ruled import Grid
from apps.sources.readers.pdf.words import Box, Word, around

_MIN_UNRULED_ROWS = 3


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    box: Box
    size: float
    is_bold: bool = False
    has_columns: bool = False
    cells: tuple[str, ...] = ()
    """Set when the line is a table's row."""
    opens_table: bool = False


@dataclass(frozen=True)
class Page:
    height: float
    lines: list[Line]


def lines_of(words: Sequence[Word], grids: Sequence[Grid]) -> list[Line]:
    """In the order that they were drawn, which keeps the columns of a page apart."""
    tables: dict[int, list[Line]] = {}
    taken: set[int] = set()
    for grid in grids:
        frame = around(grid)
        inside = [at for at, word in enumerate(words) if at not in taken and _holds(frame, word)]
        if rows := _ruled_rows([words[at] for at in inside], grid):
            tables[inside[0]] = rows
            taken.update(inside)
    lines: list[Line] = []
    loose: list[Word] = []
    for at, word in enumerate(words):
        if at in tables:
            lines += [*_loose_lines(loose), *tables[at]]
            loose = []
        elif at not in taken:
            loose.append(word)
    return [*lines, *_loose_lines(loose)]


def _holds(box: Box, word: Word) -> bool:
    x, y = (word.box.left + word.box.right) / 2, (word.box.top + word.box.bottom) / 2
    return box.left <= x < box.right and box.top <= y < box.bottom


def _text(words: Sequence[Word]) -> str:
    parts = [word.text for word in words[:1]]
    for before, word in pairwise(words):
        is_broken = len(before.text) > 1 and before.text.endswith("-") and not on_one_line(before, word)
        parts.append(word.text if is_broken else f" {word.text}")
    return "".join(parts)


def _line(words: Sequence[Word]) -> Line:
    size = median_high(word.size for word in words)
    return Line(_text(words), around([word.box for word in words]), size, all(w.is_bold for w in words))


def _ruled_rows(words: Sequence[Word], grid: Grid) -> list[Line]:
    """A merged cell is repeated in each row that it covers. A frame around prose gives no rows."""
    contents = {cell: [word for word in words if _holds(cell, word)] for cell in grid}
    filled = [cell for cell in grid if contents[cell]]
    lefts, tops = sorted({cell.left for cell in filled}), sorted({cell.top for cell in filled})
    if len(lefts) < 2 or sum(len(contents[cell]) for cell in filled) < len(words) or len(tops) < 2:
        return []
    rows: list[Line] = []
    for top in tops:
        crossed = {cell.left: contents[cell] for cell in filled if cell.top <= top < cell.bottom}
        line = _line([word for content in crossed.values() for word in content])
        cells = tuple(_text(crossed.get(left, [])) for left in lefts)
        rows.append(replace(line, cells=cells, opens_table=not rows))
    return rows


def _loose_lines(words: Sequence[Word]) -> Iterator[Line]:
    for run in aligned_runs(words):
        rows = [[word for cell in row for word in cell] for row in run]
        has_header = len(rows) > 1 and _line(rows[0]).is_bold and not _line(rows[1]).is_bold
        if len(run) < _MIN_UNRULED_ROWS and not has_header:
            for line in split_lines([word for row in rows for word in row]):
                yield replace(_line(line), has_columns=len(split_columns(line)) > 1)
            continue
        for index, row in enumerate(run):
            cells = tuple(map(_text, under_header(row, run[0])))
            yield replace(_line(rows[index]), cells=cells, opens_table=index == 0)
