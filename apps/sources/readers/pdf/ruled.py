"""Finds the cells of tables that are drawn with lines."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from apps.sources.readers.pdf.words import Box

if TYPE_CHECKING:
    from pdfplumber.pdf import PDF

Grid = list[Box]


def may_have_grid(shapes: Sequence[Box]) -> bool:
    """Spares most pages a second, much slower parse."""
    return sum(box.bottom - box.top > 8 for box in shapes) >= 3


class RuledTables:
    """The tables on a range of pages. pdfplumber is not even imported until one is asked for."""

    def __init__(self, path: Path, indexes: range) -> None:
        self.path = path
        self.indexes = indexes

    @cached_property
    def _document(self) -> "PDF":
        import pdfplumber

        return pdfplumber.open(self.path, pages=[index + 1 for index in self.indexes])

    def on_page(self, index: int) -> list[Grid]:
        try:
            page = self._document.pages[index - self.indexes.start]
            tables = page.find_tables()
        except MemoryError:
            raise
        except Exception:
            # pdfminer fails in many ways on files that PDFium repairs. Their words are still read.
            return []
        page.close()
        x, y = page.cropbox[:2]
        return [[Box(c[0] - x, c[1] - y, c[2] - x, c[3] - y) for c in table.cells] for table in tables]

    def close(self) -> None:
        if "_document" in vars(self):
            self._document.stream.close()
