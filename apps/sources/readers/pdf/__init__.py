"""A PDF as Markdown. PDFium gives the words in reading order, and pdfplumber finds ruled tables."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from apps.common.errors import InvalidInput, TooLarge
from apps.sources.readers.limits import Limits
from apps.sources.readers.pdf.layout import Page, lines_of
from apps.sources.readers.pdf.margins import without_running_lines
from apps.sources.readers.pdf.ruled import RuledTables, may_have_grid
from apps.sources.readers.pdf.words import shapes_of, with_bullets, words_of
from apps.sources.readers.pdf.writing import write_markdown
from apps.sources.readers.text import first_heading
from apps.sources.values import Extracted

_ENCRYPTED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
# PDFium keeps all that it has parsed until the document is closed.
_PAGES_PER_OPENING = 200


def read(path: Path, limits: Limits) -> Extracted:
    try:
        with closing(pdfium.PdfDocument(path)) as document:
            count, stated_title = len(document), document.get_metadata_value("Title")
        if count > limits.pages:
            raise TooLarge(f"The PDF has {count:,} pages, and the limit is {limits.pages:,}.")
        pages = list(_pages(path, count))
    except pdfium.PdfiumError as error:
        if error.err_code in _ENCRYPTED:
            raise InvalidInput("The PDF is encrypted. Remove its password and add it again.") from error
        raise InvalidInput("The file is not a PDF, or it is damaged.") from error
    text, page_starts = write_markdown(without_running_lines(pages))
    if not any(map(str.isalnum, text)):
        raise InvalidInput("The PDF has no readable text. If it is a scan, run OCR on it and add it again.")
    first_page = text[: page_starts[1]] if count > 1 else text
    title = first_heading(first_page) if first_page.startswith("#") or not stated_title else stated_title
    return Extracted(title.replace("\x00", ""), text, page_starts)


def _pages(path: Path, count: int) -> Iterator[Page]:
    for first in range(0, count, _PAGES_PER_OPENING):
        indexes = range(first, min(first + _PAGES_PER_OPENING, count))
        with closing(pdfium.PdfDocument(path)) as document, closing(RuledTables(path, indexes)) as tables:
            for index in indexes:
                with closing(document[index]) as page:
                    shapes = shapes_of(page)
                    words = list(with_bullets(list(words_of(page)), shapes))
                    grids = tables.on_page(index) if words and may_have_grid(shapes) else []
                    yield Page(page.get_height(), lines_of(words, grids))
