"""A web page's own content as Markdown."""

import re
import warnings
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.dammit import EncodingDetector
from markdownify import ATX, MarkdownConverter

from apps.common.errors import InvalidInput
from apps.sources.readers.decoding import decode
from apps.sources.readers.html_content import content_of
from apps.sources.readers.limits import Limits
from apps.sources.readers.tables import markdown_table
from apps.sources.readers.text import first_heading
from apps.sources.readers.writing import fenced, link, prose, raised, split_code
from apps.sources.values import Extracted

_BLOCKS = ["address", "aside", "center", "dd", "details", "dt", "fieldset", "figure", "footer", "form"]
_BLOCKS += ["header", "legend", "main"]
_CELLS = ["td", "th"]
_MAX_SPAN = 100
_LANGUAGE = re.compile(r"\blang(?:uage)?-([\w+-]{1,12})(?!\S)")


def read(path: Path, limits: Limits) -> Extracted:
    data = path.read_bytes()
    declared = EncodingDetector.find_declared_encoding(data, is_html=True)
    page = _parse(decode(data, declared))
    page_title, base = _words(page.select_one("head title")), _base_address(page)
    content = content_of(page)
    text = _markdown(content, base)
    return Extracted(_words(content.find("h1")) or page_title or first_heading(text), text)


def fragment(markup: str, base: str = "") -> str:
    """An article's body, as help desks export it."""
    return _markdown(content_of(_parse(f"<article>{markup}</article>")), base)


def _markdown(content: Tag, base: str) -> str:
    _simplify(content)
    try:
        text = _Converter(base).convert_soup(content)
    except RecursionError:
        raise InvalidInput("The page's elements are nested too deeply to read.") from None
    return "".join(part if is_code else _tidy(part) for part, is_code in split_code(text)).strip()


def _tidy(text: str) -> str:
    text = re.sub(r"(?<! ) +$", "", text.replace("\xa0", " "), flags=re.MULTILINE)
    return re.sub(r"\n{3,}", "\n\n", text)


def _parse(markup: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        return BeautifulSoup(markup, "lxml")


def _words(element: Tag | None) -> str:
    return " ".join(element.get_text().split()) if element else ""


def _base_address(page: BeautifulSoup) -> str:
    element = page.select_one("base[href^=http]") or page.select_one("link[rel=canonical][href^=http]")
    return str(element["href"]) if element else ""


def _simplify(content: Tag) -> None:
    """Renames elements to the few that Markdown has."""
    for gutter in content.select("td.linenos, td.gutter, td.rouge-gutter"):
        gutter.clear()
    for code in content.find_all("code"):
        if not code.find_parent("pre") and (code.find("br") or _is_indented(code.get_text())):
            code.name = "pre"
    for pre in content.find_all("pre"):
        _break_lines(pre)
    for table in content.find_all("table"):
        if _is_layout(table):
            parts = table.find_all(["tr", *_CELLS])
            for part in [table, *(part for part in parts if part.find_parent("table") is table)]:
                part.name = "div"
    for summary in content.find_all("summary"):
        summary.name = "div" if summary.find(re.compile(r"^h[1-6]$")) else "h6"
    for block in content.find_all(_BLOCKS):
        block.name = "div"


def _is_indented(code: str) -> bool:
    return code.strip().count("\n") > 1 and "\n " in code


def _break_lines(pre: Tag) -> None:
    """Highlighters end lines with elements, and may put line numbers among the code."""
    for number in pre.select(".linenos, .lineno, .line-number, .ln, .lnt"):
        number.clear()
    for line_break in pre.find_all("br"):
        line_break.replace_with("\n")
    for line in pre.find_all(["div", "p", "li"]):
        if not line.get_text().endswith("\n") and not str(line.next_sibling).startswith("\n"):
            line.append("\n")


def _is_layout(table: Tag) -> bool:
    # A row is one line, so it cannot hold a block of code.
    holds_code = any("\n" in pre.get_text().strip() for pre in table.find_all("pre"))
    if holds_code or table.get("role") == "presentation":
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
            wrap=True,
            wrap_width=None,
            strip=["b", "strong", "i", "em", "hr", "tr"],
        )
        self.base = base
        self.cell_texts: dict[int, str] = {}

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        href = str(el.get("href", "")).strip()
        if href[:1] in ("", "#") or "_noformat" in parent_tags:
            return text
        try:
            return link(text, href if urlsplit(href).scheme else urljoin(self.base, href))
        except ValueError:
            return text

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return prose(text)

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return raised(text)

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if "_inline" in parent_tags:
            return f" `{_words(el)}` "
        names = [name for tag in (el, *el.select("code")) for name in tag.get_attribute_list("class")]
        language = _LANGUAGE.search(" ".join(names))
        return f"\n\n{fenced(el.get_text(), language[1] if language else '')}\n\n"

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        self.cell_texts[id(el)] = " ".join(text.split())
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
