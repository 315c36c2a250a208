"""The one wording of quoted source text that counts as exact."""

import re
from collections.abc import Sequence

from apps.common.markup import plain

_CELL_EDGE = re.compile(r"(?<!\\)\|")
_FENCED = re.compile(r"(`{3,}+|~{3,}+)[^\n]*+\n.*\1", re.DOTALL)


def render(quotes: Sequence[str]) -> str:
    """Whole sentences, items and headings as plain text, joined by spaces.

    A table's header line followed by its rows gives `Header: cell; Header: cell` for each row.
    A fenced code block stays as it is.
    """
    parts = []
    header = ""
    for index, quote in enumerate(quotes):
        following = quotes[index + 1] if index + 1 < len(quotes) else ""
        # With no table around it, a bar in mid-sentence is only a character.
        is_alone = not (header or is_row(following) or quote.lstrip().startswith("|"))
        if _FENCED.fullmatch(quote):
            header = ""
            parts.append(quote)
        elif is_alone or not is_row(quote):
            header = ""
            parts.append(plain(quote))
        elif not header and is_row(following):
            header = quote
        else:
            parts.append(render_row(header, quote))
    return " ".join(filter(None, parts))


def render_row(header: str, row: str) -> str:
    names = cells(header.partition("\n")[0])
    values = cells(row)
    names += [""] * (len(values) - len(names))
    named = zip(names, values, strict=False)
    return "; ".join(f"{name}: {value}" if name else value for name, value in named if value)


def is_row(text: str) -> bool:
    return _CELL_EDGE.search(text) is not None


def cells(row: str) -> list[str]:
    inner = row.strip().removeprefix("|").removesuffix("|")
    return [plain(cell.replace("\\|", "|")) for cell in _CELL_EDGE.split(inner)]
