"""The blocks and sentence-sized units of Markdown or plain text, with exact offsets.

This is not a CommonMark parser, on purpose: it also reads plain text, where indentation is not code and
headings have no marks, and chunks, which may start in the middle of a list or table.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from apps.common.sentences import split_sentences, trim
from apps.sources import prose

UNMARKED_LEVEL = 7


class Kind(StrEnum):
    HEADING = "heading"
    SENTENCE = "sentence"
    ITEM = "item"
    STEP = "step"
    TABLE_HEADER = "table_header"
    ROW = "row"
    CODE = "code"


LISTED = (Kind.ITEM, Kind.STEP)


@dataclass(frozen=True, slots=True)
class Block:
    """A heading, paragraph (of kind `SENTENCE`), list item, table row or code block."""

    kind: Kind
    start: int
    end: int
    body: tuple[int, int]
    """Its words, without heading marks, list marker, table rule or code fences."""
    level: int = 0
    """A heading's rank, or else the indentation."""


@dataclass(frozen=True, slots=True)
class Unit:
    """A heading, row or code block, or one sentence of a paragraph or list item."""

    start: int
    end: int
    kind: Kind
    block: int
    """The index of its block. The sentences of one paragraph, or of one list item, share it."""
    level: int = 0


class _Line(NamedTuple):
    start: int
    content_start: int
    end: int
    content: str
    indent: int
    after_blank: bool


_LINE = re.compile(r"([^\r\n]*+)(?:\r\n?|\n|\Z)")
_MARGIN = re.compile(r"[\s\ufeff]*+(?:>++(?:\s++|$))*+")
_ATX = re.compile(r"(#{1,6})\s+")
_UNDERLINE = re.compile(r"={2,}|-{2,}")
_RULE = re.compile(r"([-*_=])(?: ?\1){2,}+")
_FENCE = re.compile(r"`{3,}+(?=[^`]*$)|~{3,}+(?=[^~]*$)")
_MARKER = re.compile(r"(?:[-*+•◦▪‣●■–]|(?P<number>\d{1,3}[.)]|\(\d{1,2}\))|\(?[a-z]\))\s+(?:\[[ xX]\] +)?")
_LATER_NUMBER = re.compile(r"(?!1\.)\d{1,3}\. ")
_TABLE_RULE = re.compile(r"\|? *+:?-++:? *+(?:\| *+:?-++:? *+)*+\|?")
_CELL_EDGE = re.compile(r"(?<!\\)\|")


def blocks(text: str) -> list[Block]:
    """In order and never overlapping. Only rules and empty quote marks lie between them."""
    return _Scanner(text).scan()


def units(text: str) -> list[Unit]:
    """The units of a document, or of a chunk with or without its lead-in on the lines before it."""
    return [unit for index, block in enumerate(blocks(text)) for unit in block_units(text, block, index)]


def block_units(text: str, block: Block, index: int) -> list[Unit]:
    start, end = block.body
    if block.kind is Kind.SENTENCE or block.kind in LISTED:
        spans = [(start + left, start + right) for left, right in split_sentences(text[start:end])]
    else:
        spans = [(start, end)] if start < end else []
    return [Unit(left, right, block.kind, index, block.level) for left, right in spans]


def cells(row: str) -> list[str]:
    """The cells of a table's header or row."""
    inner = row.strip().removeprefix("|").removesuffix("|")
    return [cell.strip().replace("\\|", "|") for cell in _CELL_EDGE.split(inner)]


def _lines(text: str) -> Iterator[_Line]:
    after_blank = True
    for match in _LINE.finditer(text):
        line, start = match[1].rstrip(), match.start()
        margin = _MARGIN.match(line)
        width = margin.end() if margin else 0
        if width < len(line):
            first = start + len(line) - len(line.lstrip())
            yield _Line(first, start + width, start + len(line), line[width:], width, after_blank)
        after_blank = width == len(line)


def _is_table_rule(line: _Line) -> bool:
    return "|" in line.content and _TABLE_RULE.fullmatch(line.content) is not None


def _is_wrapped_number(first: _Line, last: _Line, below: _Line) -> bool:
    """A sentence that wrapped just before its last word, "14.", does not start a list."""
    if not _LATER_NUMBER.match(below.content) or _MARKER.match(first.content):
        return False
    return not prose.is_stopped(last.content) and prose.is_wrapped(last.content, below.content)


def _stray_fence(lines: list[_Line]) -> _Line | None:
    """The end of a code block whose start is above this excerpt. It must not open one."""
    fences = [at for at, line in enumerate(lines) if _FENCE.match(line.content)]
    if not fences or lines[fences[0]].content.strip("`~") or lines[fences[0]].after_blank:
        return None
    ends_block = fences[0] + 1 == len(lines) or lines[fences[0] + 1].after_blank
    is_unpaired = len(fences) == 1 or lines[fences[1]].after_blank
    return lines[fences[0]] if ends_block and is_unpaired else None


class _Scanner:
    """Each reader looks at the current line and, if it is its kind, takes the lines of one block."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = list(_lines(text))
        self.at = 0
        self.found: list[Block] = []
        self.stray_fence = _stray_fence(self.lines)
        self.has_marked_headings = any(re.match(r"#{2,6}\s", line.content) for line in self.lines)

    def scan(self) -> list[Block]:
        while self.at < len(self.lines):
            line = self.lines[self.at]
            if _RULE.fullmatch(line.content) or _is_table_rule(line) or line is self.stray_fence:
                self.at += 1
                continue
            self.found.append(
                self._code(line)
                or self._marked_heading(line)
                or self._table_line(line)
                or self._unmarked_heading(line)
                or self._running_text(line)
            )
        return self.found

    def _take(self, kind: Kind, count: int, body: tuple[int, int], level: int = 0) -> Block:
        first, last = self.lines[self.at], self.lines[self.at + count - 1]
        self.at += count
        return Block(kind, first.start, last.end, trim(self.text, *body), level)

    def _ahead(self, distance: int) -> _Line | None:
        return self.lines[self.at + distance] if self.at + distance < len(self.lines) else None

    def _adjoining(self, distance: int) -> _Line | None:
        line = self._ahead(distance)
        return line if line and not line.after_blank else None

    def _code(self, line: _Line) -> Block | None:
        fence = _FENCE.match(line.content)
        if fence is None:
            return None
        mark, count, body_end = fence[0], 1, line.end
        while inner := self._ahead(count):
            count += 1
            if inner.content.startswith(mark) and not inner.content.strip(mark[0]):
                break
            body_end = inner.end
        return self._take(Kind.CODE, count, (line.end, body_end), line.indent)

    def _marked_heading(self, line: _Line) -> Block | None:
        if marks := _ATX.match(line.content):
            unclosed = line.content.rstrip("#")
            end = line.content_start + len(unclosed) if unclosed[-1].isspace() else line.end
            return self._take(Kind.HEADING, 1, (line.content_start + marks.end(), end), len(marks[1]))
        if self._is_underlined(0) and not line.content.startswith("|"):
            level = 1 if self.lines[self.at + 1].content[0] == "=" else 2
            return self._take(Kind.HEADING, 2, (line.content_start, line.end), level)
        return None

    def _is_underlined(self, distance: int) -> bool:
        below, content = self._adjoining(distance + 1), self.lines[self.at + distance].content
        if below is None or not _UNDERLINE.fullmatch(below.content):
            return False
        return len(content) <= 200 and not content.endswith(".") and not content.startswith(("- ", "* "))

    def _table_line(self, line: _Line) -> Block | None:
        if "|" not in line.content:
            return None
        if self._is_table_header(0):
            return self._take(Kind.TABLE_HEADER, 2, (line.content_start, line.end))
        previous = self.found[-1].kind if self.found else None
        continues = previous is Kind.TABLE_HEADER or (previous is Kind.ROW and not line.after_blank)
        if continues or line.content.startswith("|"):
            return self._take(Kind.ROW, 1, (line.content_start, line.end))
        return None

    def _is_table_header(self, distance: int) -> bool:
        below = self._adjoining(distance + 1)
        return below is not None and _is_table_rule(below)

    def _unmarked_heading(self, line: _Line) -> Block | None:
        below = self._ahead(1)
        if below is None or _ATX.match(below.content) or not self._stands_apart(line):
            return None
        if marker := _MARKER.match(line.content):
            is_heading = bool(marker["number"]) and self._is_numbered_heading(line, below)
        elif prose.is_evident_heading(line.content):
            is_heading = True
        else:
            is_heading = not self.has_marked_headings and self._heads(line.content, below)
        if not is_heading:
            return None
        return self._take(Kind.HEADING, 1, (line.content_start, line.end), UNMARKED_LEVEL)

    def _stands_apart(self, line: _Line) -> bool:
        if not self.found:
            return True
        above = self.lines[self.at - 1].content
        if self.found[-1].kind is Kind.HEADING:
            return line.after_blank
        if above.endswith(":") and not self._adjoining(1):
            return False
        return line.after_blank or (prose.is_stopped(above) and not above.endswith(":"))

    def _is_numbered_heading(self, line: _Line, below: _Line) -> bool:
        if self.has_marked_headings or below.indent > line.indent or self._opens_block(1):
            return False
        title = line.content.split(maxsplit=1)[1]
        return (not below.after_blank or prose.is_title_case(title)) and self._heads(title, below)

    def _heads(self, title: str, below: _Line) -> bool:
        if not prose.could_be_heading(title):
            return False
        if self._opens_block(1):
            return True
        if below.after_blank:
            return prose.is_prose(below.content) or (not self.found and self._ahead(2) is not None)
        if not prose.is_prose(below.content):
            return False
        if len(below.content) > 200 or (prose.is_title_case(title) and not below.content[0].islower()):
            return True
        return not prose.is_wrapped(title, below.content)

    def _opens_block(self, distance: int) -> bool:
        content = self.lines[self.at + distance].content
        return bool(
            content.startswith("|")
            or _MARKER.match(content)
            or _ATX.match(content)
            or _FENCE.match(content)
            or _RULE.fullmatch(content)
            or self._is_table_header(distance)
            or self._is_underlined(distance)
        )

    def _running_text(self, line: _Line) -> Block:
        marker = _MARKER.match(line.content)
        kind = Kind.SENTENCE if marker is None else Kind.STEP if marker["number"] else Kind.ITEM
        count, last = 1, line
        while (below := self._adjoining(count)) and self._continues(line, last, below, count):
            count, last = count + 1, below
        start = line.content_start + (marker.end() if marker else 0)
        return self._take(kind, count, (start, last.end), line.indent)

    def _continues(self, first: _Line, last: _Line, below: _Line, distance: int) -> bool:
        if self._opens_block(distance):
            return _is_wrapped_number(first, last, below)
        if below.indent > first.indent:
            return True
        if prose.is_stopped(last.content) and prose.is_evident_heading(below.content):
            return False
        return prose.is_wrapped(last.content, below.content)
