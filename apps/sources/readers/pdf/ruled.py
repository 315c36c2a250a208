"""Finds the cells of tables that are drawn with lines."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from apps.sources.readers.pdf.words import Box

if TYPE_CHECKING:
    from pdfplumber.pdf import PDF

Grid = list[Box]

# More paths than this are a drawing, on which the search for cells would take minutes.
_MAX_PATHS = 5000


def may_have_rules(page: pdfium.PdfPage) -> bool:
    """Spares most pages a second, much slower parse."""
    bounds = [path.get_bounds() for path in page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_PATH])]
    upright = sum(top - bottom > 5 for _, bottom, _, top in bounds)
    return upright >= 3 and len(bounds) <= _MAX_PATHS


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
        x, y = page.mediabox[:2]
        return [[Box(c[0] - x, c[1] - y, c[2] - x, c[3] - y) for c in table.cells] for table in tables]

    def close(self) -> None:
        if "_document" in vars(self):
            self._document.stream.close()
