"""What a Word document's styles and numbering make of a paragraph."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from docx.oxml.ns import nsmap, qn

Element: TypeAlias = Any

_OFF = ("0", "false", "off")
_CODE_STYLE = re.compile(r"\b(?:code(?! of)|codeblock|preformatted|verbatim|listing|macro)\b|sourcecode")
_ROMAN = {100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}
_DEEPEST = 8


def find(element: Element, path: str) -> Element:
    return None if element is None else element.find(_in_full(path))


@cache
def _in_full(path: str) -> str:
    """Given prefixes, lxml sorts all the namespaces again for every search."""
    return path.replace("w:", f"{{{nsmap['w']}}}")


def value(element: Element, path: str, attribute: str = "w:val") -> str | None:
    """None if there is no such element, and empty if it has no such attribute."""
    found = find(element, path)
    return None if found is None else str(found.get(qn(attribute), ""))


def number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() else default


class Styles:
    def __init__(self, root: Element) -> None:
        self.by_id = {style.get(qn("w:styleId")): style for style in root.findall("w:style", nsmap)}
        self.default = next(iter(root.xpath("w:style[@w:type='paragraph'][@w:default]/@w:styleId")), None)
        self._inherited: dict[tuple[str | None, str, str], str | None] = {}

    def id_of(self, paragraph: Element) -> str | None:
        return value(paragraph, "w:pPr/w:pStyle") or self.default

    def name(self, paragraph: Element) -> str:
        """Built-in styles are stored under their English names, whatever Word's language."""
        return (self.inherited(self.id_of(paragraph), "w:name") or "").lower()

    def inherited(self, style_id: str | None, path: str, attribute: str = "w:val") -> str | None:
        key = (style_id, path, attribute)
        if key not in self._inherited:
            values = (value(style, path, attribute) for style in self._lineage(style_id))
            self._inherited[key] = next((found for found in values if found is not None), None)
        return self._inherited[key]

    def of_paragraph(self, paragraph: Element, path: str) -> str | None:
        own = value(paragraph, path)
        return self.inherited(self.id_of(paragraph), path) if own is None else own

    def of_run(self, run: Element, style_id: str | None, name: str, attribute: str = "w:val") -> str | None:
        path, found = f"w:rPr/{name}", None
        if find(run, "w:rPr") is not None and (found := value(run, path, attribute)) is None:
            found = self.inherited(value(run, "w:rPr/w:rStyle"), path, attribute)
        return self.inherited(style_id, path, attribute) if found is None else found

    def is_on(self, run: Element, style_id: str | None, name: str) -> bool:
        return self.of_run(run, style_id, name) not in (None, *_OFF)

    def heading_level(self, paragraph: Element) -> int:
        if named := re.fullmatch(r"heading ([1-9])|title", self.name(paragraph)):
            return int(named[1] or 1)
        level = number(self.of_paragraph(paragraph, "w:pPr/w:outlineLvl"), _DEEPEST + 1)
        return level + 1 if level <= _DEEPEST else 0

    def is_code(self, paragraph: Element) -> bool:
        return _CODE_STYLE.search(self.name(paragraph)) is not None

    def _lineage(self, style_id: str | None) -> Iterator[Element]:
        seen = set()
        while style_id in self.by_id and style_id not in seen:
            seen.add(style_id)
            yield self.by_id[style_id]
            style_id = value(self.by_id[style_id], "w:basedOn")


@dataclass(frozen=True)
class Label:
    text: str
    """Such as "3." or "2.1", and empty for a bullet."""
    depth: int


class Numbering:
    """A file stores no paragraph's number, so they are counted as Word counts them."""

    def __init__(self, root: Element, styles: Styles) -> None:
        self.styles = styles
        self.lists = _indexed(root, "w:num", "w:numId")
        self.definitions = _indexed(root, "w:abstractNum", "w:abstractNumId")
        self.counts: dict[Element, dict[int, int]] = {}
        self.started: set[tuple[Element, int]] = set()

    def next_label(self, paragraph: Element) -> Label | None:
        own = self.lists.get(self.styles.of_paragraph(paragraph, "w:pPr/w:numPr/w:numId"))
        if own is None:
            return None
        depth = min(number(self.styles.of_paragraph(paragraph, "w:pPr/w:numPr/w:ilvl"), 0), _DEEPEST)
        counts = self._count(own, depth)
        level = self._level(own, depth)
        kind = value(level, "w:numFmt")
        if kind == "none":
            return None

        def spelled(match: re.Match[str]) -> str:
            outer = self._level(own, int(match[1]) - 1)
            count = counts.get(int(match[1]) - 1, number(value(outer, "w:start"), 1))
            return _spell(count, value(outer, "w:numFmt") if value(level, "w:isLgl") is None else None)

        text = "" if kind == "bullet" else re.sub(r"%([1-9])", spelled, value(level, "w:lvlText") or "")
        # "List Bullet 2" is a list of its own, which is only indented to look nested.
        styled = re.fullmatch(r"list \w+ ([2-5])", self.styles.name(paragraph))
        return Label(text.strip(), depth or (int(styled[1]) - 1 if styled else 0))

    def _count(self, own: Element, depth: int) -> dict[int, int]:
        """Lists with one definition carry on from each other, unless one says to start again."""
        counts = self.counts.setdefault(self._definition(own), {})
        restart = value(own, f"w:lvlOverride[@w:ilvl='{depth}']/w:startOverride")
        if depth not in counts or (restart and (own, depth) not in self.started):
            counts[depth] = number(restart or value(self._level(own, depth), "w:start"), 1)
        else:
            counts[depth] += 1
        self.started.add((own, depth))
        for deeper in range(depth + 1, _DEEPEST + 1):
            counts.pop(deeper, None)
        return counts

    def _definition(self, own: Element) -> Element:
        definition = self.definitions.get(value(own, "w:abstractNumId"))
        if style_id := value(definition, "w:numStyleLink"):
            linked = self.lists.get(self.styles.inherited(style_id, "w:pPr/w:numPr/w:numId"))
            return self.definitions.get(value(linked, "w:abstractNumId"))
        return definition

    def _level(self, own: Element, depth: int) -> Element:
        overridden = find(own, f"w:lvlOverride[@w:ilvl='{depth}']/w:lvl")
        return find(self._definition(own), f"w:lvl[@w:ilvl='{depth}']") if overridden is None else overridden


def _indexed(root: Element, tag: str, key: str) -> dict[str | None, Element]:
    return {} if root is None else {found.get(qn(key), ""): found for found in root.findall(tag, nsmap)}


def _spell(count: int, kind: str | None) -> str:
    if kind in ("lowerLetter", "upperLetter") and 0 < count < 400:
        text = chr(ord("a") + (count - 1) % 26) * ((count - 1) // 26 + 1)
    elif kind in ("lowerRoman", "upperRoman") and 0 < count < 400:
        text = ""
        for worth, letters in _ROMAN.items():
            times, count = divmod(count, worth)
            text += letters * times
    else:
        return f"{count:02}" if kind == "decimalZero" else str(count)
    return text.upper() if kind.startswith("upper") else text
