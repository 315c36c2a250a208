"""A web page's own content as Markdown."""

import re
import warnings
from pathlib import Path
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.dammit import EncodingDetector
from markdownify import ATX, MarkdownConverter

from apps.common.errors import InvalidInput
from apps.sources.readers.decoding import decode
from apps.sources.readers.html_content import content_of
from apps.sources.readers.tables import markdown_table
from apps.sources.readers.text import first_heading
from apps.sources.values import Extracted

# Browsers read these labels as Windows-1252, and pages rely on it for quotes and the euro sign.
_WESTERN_LABELS = {"iso-8859-1", "latin1", "latin-1", "ascii", "us-ascii", "utf-16"}
_BLOCKS = ["address", "aside", "center", "dd", "details", "dt", "fieldset", "figure", "footer", "form"]
_BLOCKS += ["header", "legend", "main"]
_CELLS = ["td", "th"]
_MAX_SPAN = 100
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.IGNORECASE)
_UNSAFE_IN_ADDRESS = str.maketrans({" ": "%20", "\n": "", "\t": "", "|": "%7C"})


def read(path: Path, max_pages: int) -> Extracted:
    page = _parse(path.read_bytes())
    page_title, base = _words(page.select_one("head title")), _base_address(page)
    content = content_of(page)
    _simplify(content)
    try:
        text = _Converter(base).convert_soup(content)
    except RecursionError:
        raise InvalidInput("The page's elements are nested too deeply to read.") from None
    text = re.sub(r"(?<! ) +$", "", text.replace("\xa0", " "), flags=re.MULTILINE)
    text = re.sub(r"\n{3,}", "\n\n", text).strip()
    return Extracted(_words(content.find("h1")) or page_title or first_heading(text), text)


def _parse(data: bytes) -> BeautifulSoup:
    declared = EncodingDetector.find_declared_encoding(data, is_html=True)
    markup = decode(data, None if declared in _WESTERN_LABELS else declared)
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        return BeautifulSoup(markup, "lxml")


def _words(element: Tag | None) -> str:
    return " ".join(element.get_text().split()) if element else ""


def _base_address(page: BeautifulSoup) -> str:
    element = page.select_one("base[href^=http]") or page.select_one("link[rel=canonical][href^=http]")
    return str(element["href"]) if element else ""


def _simplify(content: Tag) -> None:
    """Renames elements to the few that Markdown has."""
    for table in content.find_all("table"):
        if _is_layout(table):
            parts = table.find_all(["tr", *_CELLS])
            for part in [table, *(part for part in parts if part.find_parent("table") is table)]:
                part.name = "div"
    for summary in content.find_all("summary"):
        summary.name = "div" if summary.find(re.compile(r"^h[1-6]$")) else "h6"
    for block in content.find_all(_BLOCKS):
        block.name = "div"


def _is_layout(table: Tag) -> bool:
    if table.get("role") == "presentation":
        return True
    if table.find("th") and not table.find("table"):
        return False
    rows = table.find_all("tr")
    has_columns = any(len(row.find_all(_CELLS, limit=2)) > 1 for row in rows)
    return len(rows) < 2 or not has_columns or table.find(["table", "h1", "h2"]) is not None


class _Converter(MarkdownConverter):
    def __init__(self, base: str) -> None:
        super().__init__(
            heading_style=ATX,
            bullets="-",
            escape_asterisks=False,
            escape_underscores=False,
            wrap=True,
            wrap_width=None,
            strip=["b", "strong", "i", "em", "hr", "tr"],
        )
        self.base = base
        self.cell_texts: dict[int, str] = {}

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        words, address = text.strip(), self._address(str(el.get("href", "")).strip())
        if not words or not address or words == address or "\n" in words or "_noformat" in parent_tags:
            return text
        return text.replace(words, f"[{words}]({address})", 1)

    def _address(self, href: str) -> str:
        scheme = _SCHEME.match(href)
        if href[:1] in ("", "#") or (scheme and scheme[1].lower() not in ("http", "https", "mailto", "tel")):
            return ""
        try:
            return (href if scheme else urljoin(self.base, href)).translate(_UNSAFE_IN_ADDRESS)
        except ValueError:
            return ""

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        # Left bare, a footnote's number would turn "€30" into "€301".
        return text.translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")) if text.isdigit() else text

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        self.cell_texts[id(el)] = text.strip()
        return f" {text} "

    convert_th = convert_td

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        rows = [row for row in self._grid(el) if any(row)]
        return f"\n\n{_words(el.find('caption'))}\n\n{markdown_table(rows)}\n\n" if rows else text

    def _grid(self, table: Tag) -> list[list[str]]:
        """A merged cell is repeated in each place that it covers, so that every row reads alone."""
        rows = table.find_all("tr")
        grid: list[dict[int, str]] = [{} for _ in rows]
        for index, row in enumerate(rows):
            column = 0
            for cell in row.find_all(_CELLS):
                while column in grid[index]:
                    column += 1
                covered = range(column, column + _span(cell, "colspan"))
                for places in grid[index : index + _span(cell, "rowspan")]:
                    places.update(dict.fromkeys(covered, self.cell_texts.get(id(cell), "")))
        return [[places.get(at, "") for at in range(max(places) + 1)] for places in grid if places]


def _span(cell: Tag, attribute: str) -> int:
    value = str(cell.get(attribute, "")).strip()[:4]
    return min(max(int(value), 1), _MAX_SPAN) if value.isdecimal() else 1
