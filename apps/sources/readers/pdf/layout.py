"""Groups a page's words into lines and table rows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median_high

from apps.sources.readers.pdf.ruled import Grid
from apps.sources.readers.pdf.words import Box, Word

LIST_MARKER = re.compile(r"[•◦▪‣●■○·*–-]|\d{1,3}[.)]|\(?[a-z]\)|\(\d{1,2}\)")

# In multiples of the type size. Justified text seldom stretches a space this far.
_COLUMN_GAP = 1.2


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
        frame = _around(grid)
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


def _around(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def _holds(box: Box, word: Word) -> bool:
    x, y = (word.box.left + word.box.right) / 2, (word.box.top + word.box.bottom) / 2
    return box.left <= x < box.right and box.top <= y < box.bottom


def _text(words: Sequence[Word]) -> str:
    return " ".join(word.text for word in words)


def _line(words: Sequence[Word]) -> Line:
    size = median_high(word.size for word in words)
    return Line(_text(words), _around([word.box for word in words]), size, all(w.is_bold for w in words))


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
    """Lines of text, and tables without rules: lines in a row whose words stand in columns."""
    run: list[list[list[Word]]] = []
    for line in _split_lines(words):
        columns = _split_columns(line)
        if run and not _fits_under(run[0], run[-1], columns):
            yield from _aligned_rows(run)
            run = []
        run.append(columns)
    yield from _aligned_rows(run)


def _split_lines(words: Sequence[Word]) -> Iterator[list[Word]]:
    line: list[Word] = []
    for word in words:
        if line and abs(word.box.bottom - line[-1].box.bottom) > 0.6 * max(word.size, line[-1].size):
            yield line
            line = []
        line.append(word)
    if line:
        yield line


def _split_columns(line: Sequence[Word]) -> list[list[Word]]:
    columns = [[line[0]]]
    for before, word in pairwise(line):
        is_marker = before is line[0] and LIST_MARKER.fullmatch(before.text)
        if word.box.left - before.box.right > _COLUMN_GAP * word.size and not is_marker:
            columns.append([])
        columns[-1].append(word)
    return columns


def _fits_under(header: list[list[Word]], above: list[list[Word]], columns: list[list[Word]]) -> bool:
    first = columns[0][0]
    return 2 <= len(columns) <= len(header) and 0 < first.box.top - above[0][0].box.top < 3.5 * first.size


def _aligned_rows(run: Sequence[list[list[Word]]]) -> Iterator[Line]:
    for index, columns in enumerate(run):
        line = replace(_line([word for column in columns for word in column]), has_columns=len(columns) > 1)
        yield replace(line, cells=_place(columns, run[0]), opens_table=not index) if len(run) > 2 else line


def _place(columns: list[list[Word]], header: list[list[Word]]) -> tuple[str, ...]:
    if len(columns) == len(header):
        return tuple(map(_text, columns))
    placed: defaultdict[int, list[Word]] = defaultdict(list)
    for column in columns:
        overlaps = [
            min(column[-1].box.right, name[-1].box.right) - max(column[0].box.left, name[0].box.left)
            for name in header
        ]
        placed[overlaps.index(max(overlaps))] += column
    return tuple(_text(placed[at]) for at in range(len(header)))
