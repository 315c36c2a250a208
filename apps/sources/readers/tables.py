"""Writes the tables of every format in one way."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest


def table_row(cells: Sequence[str]) -> str:
    # A bar inside a cell would shift the cells after it to the wrong columns.
    return "| " + " | ".join(_one_line(cell).replace("|", "\\|") for cell in cells) + " |"


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header. Short rows are padded to the widest."""
    width = max(map(len, rows))
    header, *body = ([*row, *[""] * (width - len(row))] for row in rows)
    return "\n".join(map(table_row, [header, ["---"] * width, *body]))


def merged_table(rows: Sequence[Sequence[str]]) -> str:
    """For rows in which a merged cell is repeated: it may be a caption, or a name over several columns."""
    rows = [row for row in rows if any(row)]
    caption = ""
    if len(rows) > 2 and len(set(rows[0])) == 1:
        caption, rows = f"{_one_line(rows[0][0])}\n\n", rows[1:]
    if len(rows) > 2 and is_grouped_header(rows[0], rows[1]):
        rows = [[joined_name(*names) for names in zip_longest(*rows[:2], fillvalue="")], *rows[2:]]
    return caption + markdown_table(rows) if rows else ""


def is_grouped_header(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """A name is merged across columns, and the corner is empty or is merged down into the second row."""
    return any(left == right != "" for left, right in pairwise(upper)) and lower[0] in ("", upper[0])


def joined_name(upper: str, lower: str) -> str:
    return upper if upper == lower else f"{upper} {lower}".strip()


def _one_line(cell: str) -> str:
    return " ".join(filter(None, map(str.strip, cell.splitlines())))
