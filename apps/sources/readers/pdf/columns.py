"""Finds tables that have no grid, from words that stand in columns and are drawn cell by cell."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from apps.sources.readers.pdf.words import LIST_MARKER, Box, Word, around

Cell = list[Word]
Row = list[Cell]

# In multiples of the type size. Justified text seldom stretches a space this far.
_COLUMN_GAP = 1.2
_MAX_LINES_IN_CELL = 6


def split_lines(words: Sequence[Word]) -> Iterator[list[Word]]:
    line: list[Word] = []
    for word in words:
        if line and not on_one_line(line[-1], word):
            yield line
            line = []
        line.append(word)
    if line:
        yield line


def on_one_line(before: Word, word: Word) -> bool:
    return abs(word.box.bottom - before.box.bottom) <= 0.45 * max(word.size, before.size)


def split_columns(line: Sequence[Word]) -> Row:
    cells = [[line[0]]]
    for before, word in pairwise(line):
        is_marker = before is line[0] and LIST_MARKER.fullmatch(before.text)
        if word.box.left - before.box.right > _COLUMN_GAP * word.size and not is_marker:
            cells.append([])
        cells[-1].append(word)
    return cells


def aligned_runs(words: Sequence[Word]) -> Iterator[list[Row]]:
    """All of the words, in runs of rows that could be one table. A line of prose is a run of its own."""
    run: list[Row] = []
    for row in _rows(words):
        if run and not _fits_under(run[0], run[-1], row):
            yield run
            run = []
        run.append(row)
    if run:
        yield run


def under_header(row: Row, header: Row) -> Row:
    """The row with empty cells added where it skips a column."""
    if len(row) == len(header):
        return row
    columns = [_box(name) for name in header]
    placed: defaultdict[int, Cell] = defaultdict(list)
    for cell in row:
        overlaps = [_overlap(_box(cell), column) for column in columns]
        placed[overlaps.index(max(overlaps))] += cell
    return [placed[at] for at in range(len(header))]


def _rows(words: Sequence[Word]) -> list[Row]:
    rows: list[Row] = []
    for part in (part for line in split_lines(words) for part in split_columns(line)):
        if rows and _is_next_cell(rows[-1], part):
            _gather_first_cell(rows, part)
            rows[-1].append(part)
        elif rows and _is_wrapped_from(rows[-1], part):
            rows[-1][-1] += part
        else:
            rows.append([part])
    return rows


def _is_next_cell(row: Row, part: Cell) -> bool:
    last, box, size = _box(row[-1]), _box(part), part[0].size
    return box.left > last.right and last.top - 1.5 * size * _MAX_LINES_IN_CELL < box.top < last.bottom


def _gather_first_cell(rows: list[Row], beside: Cell) -> None:
    """The lines of a first cell look like prose until a second cell turns up beside them."""
    limit = _box(beside)
    while len(rows) > 1 and len(rows[-1]) == len(rows[-2]) == 1:
        above = _box(rows[-2][0])
        if above.right > limit.left or above.bottom < limit.top + 0.2 * beside[0].size:
            return
        below = rows.pop()
        rows[-1][0] += below[0]


def _is_wrapped_from(row: Row, part: Cell) -> bool:
    last, box = _box(row[-1]), _box(part)
    in_column = len(row) > 1 and box.left > _box(row[-2]).right and _overlap(last, box) > 0
    return in_column and abs(box.top - last.bottom) < part[0].size


def _fits_under(header: Row, above: Row, row: Row) -> bool:
    gap = min(_box(cell).top for cell in row) - max(_box(cell).bottom for cell in above)
    return 2 <= len(row) <= len(header) and -1 < gap / row[0][0].size < 2.5


def _box(cell: Cell) -> Box:
    return around([word.box for word in cell])


def _overlap(one: Box, other: Box) -> float:
    return min(one.right, other.right) - max(one.left, other.left)
