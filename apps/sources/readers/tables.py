"""Writes the tables of every format in one way."""

from collections.abc import Sequence


def table_row(cells: Sequence[str]) -> str:
    # A bar inside a cell would shift the cells after it to the wrong columns.
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header. Short rows are padded to the widest."""
    width = max(map(len, rows))
    header, *body = ([*row, *[""] * (width - len(row))] for row in rows)
    return "\n".join(map(table_row, [header, ["---"] * width, *body]))
