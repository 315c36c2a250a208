"""The words of a Word paragraph as a reader sees them, with tracked changes accepted."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from docx.oxml.ns import qn

from apps.sources.readers.docx.styles import Element, Styles, find, value
from apps.sources.readers.office import MONOSPACE
from apps.sources.readers.writing import raised

_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "rt", "Fallback"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Wingdings and Symbol, in which comparison tables say yes and no.
_SYMBOLS = {0xF0FC: "✓", 0xF0FB: "✗", 0xF0FE: "☑", 0xF0FD: "☒", 0xF0A8: "☐", 0xF0E0: "→", 0xF0B0: "°"}
_SYMBOLS |= {0xF0A3: "≤", 0xF0B3: "≥", 0xF0B1: "±", 0xF0B7: "•"}
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"?([^"\s\\]+)')


def tag_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def is_unseen(element: Element) -> bool:
    tag = tag_of(element)
    return tag in _UNSEEN or (tag == "sdt" and find(element, "w:sdtPr/w:showingPlcHdr") is not None)


@dataclass
class Words:
    runs: list[tuple[str, str]] = field(default_factory=list)
    """Each with the address that it links to."""
    boxes: list[Element] = field(default_factory=list)
    is_bold: bool = True
    is_monospace: bool = True

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.runs)


@dataclass(frozen=True)
class _Look:
    is_hidden: bool
    is_bold: bool
    is_monospace: bool
    is_raised: bool


class RunReader:
    def __init__(self, styles: Styles, addresses: Mapping[str, str], note: Callable[[Element], str]) -> None:
        self.styles, self.addresses, self.note = styles, addresses, note
        self.looks: dict[object, _Look] = {}
        self.fields: list[str] = []
        """The instruction of each field that is open. One may span runs and paragraphs."""

    def add(self, words: Words, paragraph: Element) -> None:
        style_id = self.styles.id_of(paragraph)
        for run, address in self._runs(paragraph, ""):
            look = self._look(run, style_id)
            if look.is_hidden:
                continue
            text = "".join(self._texts(run, words)).translate(_SYMBOLS)
            if text.strip():
                words.is_monospace &= look.is_monospace
                words.is_bold &= look.is_bold
                text = raised(text) if look.is_raised else text
            words.runs.append((text, address or _field_address("".join(self.fields[-1:]))))

    def _look(self, run: Element, style_id: str | None) -> _Look:
        """A document has many runs but few ways of setting them."""
        own, styles = find(run, "w:rPr"), self.styles
        key = (style_id, *((each.tag, *each.items()) for each in (() if own is None else own)))
        if key not in self.looks:
            self.looks[key] = _Look(
                any(styles.is_on(run, style_id, name) for name in ("w:vanish", "w:strike", "w:dstrike")),
                styles.is_on(run, style_id, "w:b"),
                MONOSPACE.search(styles.of_run(run, style_id, "w:rFonts", "w:ascii") or "") is not None,
                styles.of_run(run, style_id, "w:vertAlign") == "superscript",
            )
        return self.looks[key]

    def _runs(self, parent: Element, address: str) -> Iterator[tuple[Element, str]]:
        for child in parent:
            if tag_of(child) == "r":
                yield child, address
            elif not is_unseen(child):
                own = self.addresses.get(child.get(qn("r:id")), "")
                if own and (anchor := child.get(qn("w:anchor"))):
                    own += f"#{anchor}"
                yield from self._runs(child, own or _field_address(child.get(qn("w:instr"), "")) or address)

    def _texts(self, parent: Element, words: Words) -> Iterator[str]:
        for child in parent:
            match tag_of(child):
                case "t":
                    yield child.text or ""
                case tag if tag in _CHARACTERS:
                    yield _CHARACTERS[tag]
                case "sym":
                    yield _SYMBOLS.get(int(value(child, ".", "w:char") or "0", 16) | 0xF000, "")
                case "footnoteReference" | "endnoteReference":
                    yield self.note(child)
                case "fldChar" if child.get(qn("w:fldCharType")) == "begin":
                    self.fields.append("")
                case "fldChar" if child.get(qn("w:fldCharType")) == "end":
                    del self.fields[-1:]
                case "instrText" if self.fields:
                    self.fields[-1] += child.text or ""
                case "txbxContent":
                    words.boxes.append(child)
                case _ if not is_unseen(child):
                    yield from self._texts(child, words)


def _field_address(instruction: str) -> str:
    match = _LINK_FIELD.match(instruction)
    return match[1] if match else ""
