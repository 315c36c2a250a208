"""A Word document as Markdown. python-docx opens it, but leaves out notes, text boxes and list numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from apps.sources.readers.docx.runs import RunReader, Words, is_unseen, tag_of
from apps.sources.readers.docx.styles import Element, Label, Numbering, Styles, find, number, value
from apps.sources.readers.limits import Limits
from apps.sources.readers.office import open_office, stated_title
from apps.sources.readers.tables import merged_table
from apps.sources.readers.text import first_heading
from apps.sources.readers.writing import assemble, fenced, linked_text, list_item, raised
from apps.sources.structure import cells
from apps.sources.values import Extracted

_MOST_COLUMNS = 63  # Word's own limit.
_LONGEST_HEADING = 200
_CONTENTS_STYLE = re.compile(r"toc (?:\d|heading)|table of figures")


@dataclass(frozen=True)
class _Block:
    kind: Literal["text", "heading", "item", "code", "table", "blank", "note"]
    text: str
    monospace: str = ""
    """Its words as typed, when only its font says that it is code."""


def read(path: Path, limits: Limits) -> Extracted:
    with open_office(path, ".docx", limits) as file:
        document = docx.Document(file)
        blocks = list(_Reader(document).body())
        properties = _related(document.part.package, RELATIONSHIP_TYPE.CORE_PROPERTIES)
        stated = stated_title(properties and properties.core_properties.title)
    text = assemble("", _parts(_with_code(blocks)), limits).text
    opening = first_heading(text)
    return Extracted(opening if text.startswith(("#", "**")) else stated or opening, text)


def _with_code(blocks: list[_Block]) -> list[_Block]:
    """A document that is nearly all in a typewriter font is not code."""
    if sum(len(block.text) for block in blocks if block.monospace) > 0.9 * sum(len(b.text) for b in blocks):
        return blocks
    return [_Block("code", block.monospace) if block.monospace else block for block in blocks]


def _parts(blocks: list[_Block]) -> Iterator[str]:
    """A note follows the paragraph, list or table that refers to it, since it often states a condition."""
    kept: list[_Block] = []
    notes: list[_Block] = []
    for block in blocks:
        if block.kind == "note":
            notes.append(block)
        elif block.kind != "blank":
            if block.kind != "item":
                kept += notes
                notes = []
            kept.append(block)
        elif kept and kept[-1].kind == "code":
            kept.append(_Block("code", ""))
    for kind, run in groupby([*kept, *notes], key=lambda block: block.kind):
        text = ("\n" if kind in ("code", "item") else "\n\n").join(block.text for block in run)
        yield fenced(text) if kind == "code" else text.lstrip(" ") if kind == "item" else text


def _related(part: Any, relationship: str) -> Any:
    found = (link for link in part.rels.values() if link.reltype == relationship and not link.is_external)
    return next((link.target_part for link in found), None)


class _Reader:
    def __init__(self, document: Any) -> None:
        self.document = document
        self.styles = Styles(document.styles.element)
        numbering = _related(document.part, RELATIONSHIP_TYPE.NUMBERING)
        self.numbering = Numbering(numbering and numbering.element, self.styles)
        self.notes: dict[tuple[str, str], tuple[Any, Element]] = {}
        for relationship in (RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES):
            if part := _related(document.part, relationship):
                self.notes |= {
                    (tag_of(note), note.get(qn("w:id"), "")): (part, note) for note in parse_xml(part.blob)
                }
        self.marks: dict[tuple[str, str], str] = {}
        self.waiting: list[tuple[str, str]] = []
        self.readers: dict[Any, RunReader] = {}

    def body(self) -> Iterator[_Block]:
        for block in self._blocks(self.document.element.body, self.document.part):
            yield block
            while self.waiting:
                key = self.waiting.pop(0)
                part, note = self.notes[key]
                yield _Block("note", f"{self.marks[key]} {_flat(list(self._blocks(note, part)))}")

    def _mark(self, reference: Element) -> str:
        key = (tag_of(reference).removesuffix("Reference"), reference.get(qn("w:id")))
        if key in self.notes and key not in self.marks:
            self.marks[key] = raised(str(len(self.marks) + 1))
            self.waiting.append(key)
        return self.marks.get(key, "")

    def _blocks(self, parent: Element, part: Any) -> Iterator[_Block]:
        if part not in self.readers:
            addresses = {key: link.target_ref for key, link in part.rels.items() if link.is_external}
            self.readers[part] = RunReader(self.styles, addresses, self._mark)
        words = Words()
        children = list(_children(parent, "p", "tbl"))
        for child, following in zip(children, [*children[1:], None], strict=False):
            if tag_of(child) == "tbl":
                yield from self._table(child, part)
                continue
            self.readers[part].add(words, child)
            # Deleting a paragraph's mark joins its words to the next one.
            is_joined = any(find(child, f"w:pPr/w:rPr/w:{name}") is not None for name in ("del", "moveFrom"))
            if is_joined and (not words.text or (following is not None and tag_of(following) == "p")):
                continue
            yield self._paragraph(child, words)
            for box in words.boxes:
                yield from self._blocks(box, part)
            words = Words()

    def _paragraph(self, paragraph: Element, words: Words) -> _Block:
        label, text = self.numbering.next_label(paragraph), linked_text(words.runs)
        if not text or _CONTENTS_STYLE.fullmatch(self.styles.name(paragraph)):
            return _Block("blank", "")
        if self.styles.is_code(paragraph):
            return _Block("code", words.text)
        line = " ".join([label.text if label else "", *text.split()]).strip()
        level = self.styles.heading_level(paragraph)
        # Contracts give a heading's style to whole clauses, for the sake of its numbering.
        if level and len(line) <= _LONGEST_HEADING and not (line.endswith(".") and len(line) > 60):
            return _Block("heading", f"{'#' * min(level, 6)} {line}")
        if label:
            return _Block("item", _item(label, text))
        if words.is_monospace:
            return _Block("text", text, monospace=words.text)
        is_bold_heading = words.is_bold and re.fullmatch(r"[^*_\n]{0,100}[^*_\n.!:]", text)
        return _Block("text", f"**{text}**" if is_bold_heading else text)

    def _table(self, table: Element, part: Any) -> Iterator[_Block]:
        rows = [row for row in _children(table, "tr") if find(row, "w:trPr/w:del") is None]
        filled = [[(cell, list(self._blocks(cell, part))) for cell in _children(row, "tc")] for row in rows]
        inner = [block for row in filled for _, blocks in row for block in blocks]
        holds_code = any(_has_code_block(blocks) for row in filled for _, blocks in row)
        if len(rows) < 2 or all(len(row) < 2 for row in filled) or holds_code:
            yield from inner
            return
        grid: list[list[str]] = []
        for row, contents in zip(rows, filled, strict=True):
            texts = [""] * min(number(value(row, "w:trPr/w:gridBefore"), 0), _MOST_COLUMNS)
            for cell, blocks in contents:
                text = _flat(blocks)
                if value(cell, "w:tcPr/w:vMerge") in ("", "continue") and grid and len(texts) < len(grid[-1]):
                    text = grid[-1][len(texts)]
                elif value(cell, "w:tcPr/w:hMerge") in ("", "continue") and texts:
                    text = texts[-1]
                texts += [text] * min(number(value(cell, "w:tcPr/w:gridSpan"), 1), _MOST_COLUMNS)
            grid.append(texts)
        yield _Block("table", merged_table(grid))


def _flat(blocks: list[_Block]) -> str:
    """The blocks of a cell or note on one line, with a mark between those that end without one."""
    lines: list[str] = []
    for block in blocks:
        if block.kind == "table":
            rows = (line for line in block.text.splitlines() if line.strip("|- "))
            lines += [", ".join(filter(None, cells(row))) for row in rows]
        elif block.text:
            lines.append(
                re.sub(r"^(?:#+ |\s*- |\*\*(?=.*\*\*$))|\*\*$|^\\(?=[#>|=-])", "", block.text).strip()
            )
    stopped = [line if line.endswith(tuple(".!?:;,。")) else f"{line};" for line in lines[:-1]]
    return " ".join([*stopped, *lines[-1:]])


def _has_code_block(blocks: list[_Block]) -> bool:
    lines = [
        line
        for block in blocks
        for line in (block.text if block.kind == "code" else block.monospace).splitlines()
    ]
    return len(lines) > 1 and any(line[:1].isspace() for line in lines)


def _item(label: Label, text: str) -> str:
    """Markdown has no "2.1" or "iv.", so such a label goes before the words of a bullet."""
    if re.fullmatch(r"\d{1,3}[.)]|\(?[a-z]\)", label.text):
        return list_item(label.text, text, label.depth)
    if re.fullmatch(r"[a-z]\.", label.text):
        return list_item(f"{label.text[0]})", text, label.depth)
    return list_item("-", f"{label.text} {text}".strip(), label.depth)


def _children(parent: Element, *tags: str) -> Iterator[Element]:
    """Content controls and other wrappers may stand between any element and its children."""
    for child in parent:
        if tag_of(child) in tags:
            yield child
        elif not is_unseen(child):
            yield from _children(child, *tags)
