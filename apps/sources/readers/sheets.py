"""Rows of cells, as people lay them out, as entries or tables."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from apps.common.errors import InvalidInput
from apps.sources.readers.entries import Pair, answer, entry, field, from_html, pair_in
from apps.sources.readers.tables import is_grouped_header, joined_name, table_row
from apps.sources.readers.writing import heading, inline, literal

_HEADER_WITHIN_ROWS = 30
# A longer row would be cut by chunking, and its later cells would lose their columns.
_LONGEST_ROW = 600
_UNIT = re.compile(r"[(\[]?(?:[$€£¥%]|°[CF]|USD|EUR|GBP|[kmc]?[gm]|lbs?|k?Wh?|days|hours|min)[)\]]?")
_FIGURE = re.compile(r"[-+(−]?[$€£¥]? ?\d[\d.,:/'\s-]*[%$€£)]?")


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    cells: dict[int, str]
    """The filled ones, by column, in order."""
    after_gap: bool = False
    is_banner: bool = False
    """One cell that is merged across the table."""
    length: int = 0
    """How many cells a text file gave it, the empty ones included."""

    @property
    def figures(self) -> set[int]:
        return {column for column, value in self.cells.items() if _FIGURE.fullmatch(value)}


def take_title(rows: Sequence[Row]) -> tuple[str, Sequence[Row]]:
    """A short line above the header names the file, whose text is then what it would be without it."""
    if rows and len(rows[0].cells) == 1 and _header_place(rows):
        (words,) = rows[0].cells.values()
        if len(words) <= 100 and "\n" not in words and not words.endswith((".", "!", "。")):
            return words, rows[1:]
    return "", rows


def write_sheet(rows: Sequence[Row], level: int) -> Iterator[str]:
    start = 0
    while start < len(rows):
        place = _header_place(rows[start : start + 10 * _HEADER_WITHIN_ROWS])
        if place is None:
            yield from map(_line, rows[start:])
            return
        yield from map(_line, rows[start : start + place])
        header, first = _whole_header(rows, start + place)
        start = _table_end(rows, header, first)
        _check_lengths(header, rows[first:start])
        yield from write_table(header, rows[first:start], level)


def write_table(header: Row, body: Sequence[Row], level: int) -> Iterator[str]:
    columns = sorted({column for row in (header, *body) for column in row.cells})
    names = {column: " ".join(header.cells.get(column, "").split()) for column in columns}
    if not body:
        yield _line(header)
    elif pair := pair_in(tuple(names.values())):
        yield from _entries(names, body, pair, level)
    elif len(columns) == 2 and all(_asks(row) for row in (header, *body[:2])):
        yield from _entries(dict.fromkeys(columns, ""), [header, *body], Pair(0, 1), level)
    elif (
        len(columns) == 2 and columns[1] in header.figures and not re.fullmatch(r"20\d\d", names[columns[1]])
    ):
        yield "\n".join(f"- {_line(row)}" for row in (header, *body))
    else:
        depth = level + any(row.is_banner for row in body)
        for is_banner, run in groupby(body, key=lambda row: row.is_banner):
            rows = list(run)
            yield from (_banner(row, level) for row in rows) if is_banner else _rows(names, rows, depth)


def _asks(row: Row) -> bool:
    return next(iter(row.cells.values())).endswith(("?", "？", "؟"))


def _banner(row: Row, level: int) -> str:
    """It heads the rows below it, unless it is a remark."""
    (words,) = row.cells.values()
    return literal(words) if len(words) > 100 or words.endswith((".", "。")) else heading(words, level)


def _line(row: Row) -> str:
    values = list(row.cells.values())
    return literal(field(*values) if len(values) == 2 else "; ".join(values))


def _header_place(rows: Sequence[Row]) -> int | None:
    """Titles and notes above a table fill fewer cells than its rows do. One column is no table."""
    widths = Counter(len(row.cells) for row in rows[:_HEADER_WITHIN_ROWS] if len(row.cells) > 1)
    if not widths:
        return None
    usual = max(widths, key=lambda width: (widths[width], width))
    for place, row in enumerate(rows[:_HEADER_WITHIN_ROWS]):
        below = rows[place + 1] if place + 1 < len(rows) else None
        if len(row.cells) < 2 or _is_note(row, rows[place + 1 : place + _HEADER_WITHIN_ROWS]):
            continue
        # A header may leave its corner, or a column of remarks, unnamed.
        heads_figures = below and not below.after_gap and below.figures and not row.figures
        lacks_corner = below and len(row.cells) == usual - 1 and min(below.cells) < min(row.cells)
        if len(row.cells) >= usual or heads_figures or lacks_corner or _names_pair(row):
            return place
    return next(place for place, row in enumerate(rows) if len(row.cells) > 1)


def _is_note(row: Row, rest: Sequence[Row]) -> bool:
    """Such as "Exported, 2025-01-31": it has no say when a plain header follows."""
    if _names_pair(row):
        return False
    if any(map(_names_pair, rest[:5])):
        return True
    if len(row.cells) > 2:
        return False
    wider = next((other for other in rest[:8] if len(other.cells) > 2), None)
    if wider and (wider.after_gap or not wider.figures) and len(wider.cells) >= len(rest[-1].cells) > 2:
        return True
    is_labelled = next(iter(row.cells.values())).endswith(":") or bool(row.figures)
    return is_labelled and any(other.after_gap and not other.figures for other in rest[:8])


def _names_pair(row: Row) -> bool:
    pair = pair_in(tuple(value[:80] for value in row.cells.values()))
    return pair is not None and not row.figures and all(len(value) <= 80 for value in row.cells.values())


def _whole_header(rows: Sequence[Row], place: int) -> tuple[Row, int]:
    """With the row below, if that has its units or the rest of its names. And where the body starts."""
    header = rows[place]
    if place + 2 >= len(rows):
        return header, place + 1
    columns = sorted(header.cells | rows[place + 1].cells)
    upper, lower = ([row.cells.get(column, "") for column in columns] for row in rows[place : place + 2])
    heads_figures = rows[place + 2].figures and not rows[place + 1].figures and len(set(upper)) < len(upper)
    gives_units = not lower[0] and all(map(_UNIT.fullmatch, filter(None, lower)))
    if not (is_grouped_header(upper, lower) or (heads_figures and all(upper)) or gives_units):
        return header, place + 1
    return replace(header, cells=dict(zip(columns, map(joined_name, upper, lower), strict=True))), place + 2


def _table_end(rows: Sequence[Row], header: Row, first: int) -> int:
    """An empty row ends a table only if what follows it has a header of its own."""
    for place in range(first + 1, len(rows)):
        if not rows[place].after_gap:
            continue
        ahead = rows[place : place + 4]
        at = next((at for at, row in enumerate(ahead[:-1]) if len(row.cells) > 1), None)
        if at is None or ahead[at].figures:
            continue
        new, below = ahead[at], ahead[at + 1]
        had_figures = set.intersection(*(row.figures for row in rows[max(first, place - 3) : place]))
        names_figures = had_figures <= new.cells.keys() and had_figures and below.figures
        is_titled = at > 0 and new.cells.keys() == below.cells.keys() != header.cells.keys()
        if new.cells == header.cells or _names_pair(new):
            return place
        if not _names_pair(header) and (names_figures or is_titled):
            return place
    return len(rows)


def _check_lengths(header: Row, body: Sequence[Row]) -> None:
    for row in body if header.length else ():
        if max(row.cells) >= header.length:
            raise InvalidInput(
                f"Line {row.number} has {max(row.cells) + 1} cells, but the header has {header.length}. "
                "Put double quotes around a cell that holds the separator."
            )


def _entries(names: dict[int, str], body: Sequence[Row], pair: Pair, level: int) -> Iterator[str]:
    head, told = list(names)[pair.head], list(names)[pair.body]
    depth = level
    for row in body:
        if row.is_banner:
            yield _banner(row, level)
            depth = level + 1
            continue
        text = row.cells.get(told, "")
        extras = [(names[column], value) for column, value in row.cells.items() if column not in (head, told)]
        markdown = (from_html(text) or literal(text)) if pair.is_article else answer(text)
        yield entry(row.cells.get(head) or names[told] or "…", markdown, extras, depth)


def _rows(names: dict[int, str], body: Sequence[Row], level: int) -> Iterator[str]:
    """A Markdown table, unless it could not hold some cell as written. Then each row is a labelled list."""
    if len(table_row(list(names.values()))) <= _LONGEST_ROW and all(map(_fits_table, body)):
        lines = [table_row([inline(name) for name in names.values()]), table_row(["---"] * len(names))]
        lines += [table_row([inline(row.cells.get(column, "")) for column in names]) for row in body]
        yield "\n".join(lines)
        return
    for row in body:
        subject, *rest = [field(names[column], value) for column, value in row.cells.items()]
        if "\n" in subject or len(subject) > 200 or not rest:
            subject, rest = subject.partition("\n")[0][:200], [subject, *rest]
        yield heading(subject, level)
        yield "\n".join(f"- {literal(text)}" for text in rest)


def _fits_table(row: Row) -> bool:
    text = " . ".join(row.cells.values())
    return len(text) <= _LONGEST_ROW and len(text.split()) <= 120 and "\n" not in text and "|" not in text
