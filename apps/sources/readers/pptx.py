"""A PowerPoint deck as Markdown, with a page for each slide."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.oxml import parse_xml
from pptx.oxml.ns import qn
from pptx.shapes.group import GroupShape

from apps.common.errors import InvalidInput, TooLarge
from apps.sources.readers.limits import Limits
from apps.sources.readers.office import MONOSPACE, open_office, stated_title
from apps.sources.readers.tables import merged_table
from apps.sources.readers.writing import (
    Entry,
    assemble,
    fenced,
    heading,
    linked_text,
    list_item,
    literal,
    raised,
)
from apps.sources.values import Extracted

_RUNNING = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.HEADER, PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.SLIDE_NUMBER)
_LONGEST_TITLE = 200
_SLIDE_PART = re.compile(r"ppt/slides/[^/]+\.xml")
_DIAGRAM = "{http://schemas.openxmlformats.org/drawingml/2006/diagram}relIds"


def read(path: Path, limits: Limits) -> Extracted:
    with open_office(path, ".pptx", limits) as file:
        count = sum(_SLIDE_PART.fullmatch(name) is not None for name in ZipFile(file).namelist())
        _check_count(count, limits)
        deck = Presentation(file)
        _check_count(len(deck.slides), limits)
        slides = {number: slide for number, slide in enumerate(deck.slides, 1) if _is_shown(slide)}
        pages = {number: text for number, slide in slides.items() if (text := _slide(slide, number))}
        if not pages:
            raise InvalidInput("The slides have no readable text. Words in pictures are not read.")
        title = _title(slides[min(pages)]) or stated_title(deck.core_properties.title)
    extracted = assemble(title, map(Entry, pages.values()), limits)
    # A slide with no text starts where the next one does, so that the others keep their numbers.
    numbers = list(pages)
    starts = (extracted.entry_starts[bisect_left(numbers, page)] for page in range(1, numbers[-1] + 1))
    return replace(extracted, page_starts=tuple(starts))


def _check_count(count: int, limits: Limits) -> None:
    if count > limits.pages:
        raise TooLarge(f"The presentation has {count:,} slides, and the limit is {limits.pages:,}.")


def _is_shown(slide: Any) -> bool:
    return slide.element.get("show") not in ("0", "false")


def _title(slide: Any) -> str:
    """A title's box that holds paragraphs is read as any other box."""
    shape = slide.shapes.title
    title = str(shape.text_frame.text).strip() if shape is not None and shape.has_text_frame else ""
    return title if len(title) <= _LONGEST_TITLE and title.count("\n") < 2 else ""


def _slide(slide: Any, number: int) -> str:
    title, title_shape = _title(slide), slide.shapes.title
    parts = list(_shapes(shape for shape in slide.shapes if not (title and shape == title_shape)))
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    if notes is not None and (said := _paragraphs(notes, is_list=False)):
        parts += [heading("Notes", 3), said]
    parts = list(filter(None, parts))
    return "\n\n".join([heading(title or f"Slide {number}", 2), *parts]) if title or parts else ""


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in _in_reading_order([shape for shape in shapes if _may_speak(shape)]):
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        elif shape.has_text_frame:
            kind = shape.placeholder_format.type if shape.is_placeholder else None
            is_list = kind in (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT)
            yield _paragraphs(shape.text_frame, is_list=is_list and len(shape.text_frame.paragraphs) > 1)
        elif getattr(shape, "has_table", False):
            yield _table(shape.table)
        else:
            yield from _diagram(shape)


def _may_speak(shape: Any) -> bool:
    is_hidden = any(flag in ("1", "true") for flag in shape.element.xpath("./*/p:cNvPr/@hidden"))
    if is_hidden or (shape.is_placeholder and shape.placeholder_format.type in _RUNNING):
        return False
    return any(True for _ in shape.element.iter(qn("a:t"), _DIAGRAM))


def _in_reading_order(shapes: Sequence[Any]) -> list[Any]:
    """Cuts the slide at its widest gap, again and again, so that each column is read to its end."""
    boxes = [(shape.top or 0, shape.left or 0, shape.height or 0, shape.width or 0) for shape in shapes]
    order: list[int] = []
    pending = [list(range(len(shapes)))]
    while pending:
        group = pending.pop()
        widest, halves = -1, []
        for axis in (0, 1):
            ranked, reach = sorted(group, key=lambda index: boxes[index][axis]), 0
            for place, index in enumerate(ranked):
                if place and boxes[index][axis] - reach > widest:
                    widest, halves = boxes[index][axis] - reach, [ranked[place:], ranked[:place]]
                reach = max(reach, boxes[index][axis] + boxes[index][axis + 2])
        pending += halves
        order += [] if halves else sorted(group, key=boxes.__getitem__)
    return [shapes[index] for index in order]


def _paragraphs(frame: Any, *, is_list: bool) -> str:
    fonts = [run.font.name or "" for line in frame.paragraphs for run in line.runs if run.text.strip()]
    if fonts and all(map(MONOSPACE.search, fonts)):
        return fenced(frame.text.replace("\v", "\n"))
    lines: list[tuple[bool, str]] = []
    counts: dict[int, int] = {}
    for paragraph in frame.paragraphs:
        if not (text := _words(paragraph)):
            continue
        element, depth = paragraph._p, paragraph.level
        counts = {level: count for level, count in counts.items() if level <= depth}
        if numbered := element.xpath("a:pPr/a:buAutoNum"):
            counts[depth] = counts.get(depth, int(numbered[0].get("startAt", 1)) - 1) + 1
            lines.append((True, list_item(f"{counts[depth]}.", text, depth)))
            continue
        counts.pop(depth, None)
        has_bullet = element.xpath("a:pPr/a:buChar") or (is_list and not element.xpath("a:pPr/a:buNone"))
        lines.append((True, list_item("-", text, depth)) if has_bullet else (False, text))
    runs = groupby(lines, key=lambda line: line[0])
    return "\n\n".join(("\n" if is_item else "\n\n").join(text for _, text in run) for is_item, run in runs)


def _words(paragraph: Any) -> str:
    runs = []
    for child in paragraph._p.iterchildren(qn("a:r"), qn("a:fld"), qn("a:br")):
        text = "\n" if child.tag == qn("a:br") else child.findtext(qn("a:t"), "")
        look = child.find(qn("a:rPr"))
        look = look if look is not None else child
        anchor = look.find(qn("a:hlinkClick"))
        related = paragraph.part.rels.get(anchor.get(qn("r:id"))) if anchor is not None else None
        if look.get("strike", "noStrike") == "noStrike":
            is_raised = look.get("baseline", "0")[0] not in "-0"
            runs.append((raised(text) if is_raised else text, related.target_ref if related else ""))
    return linked_text(runs)


def _table(table: Any) -> str:
    rows = [list(row.cells) for row in table.rows]
    grid = [[" ".join(filter(None, map(_words, cell.text_frame.paragraphs))) for cell in row] for row in rows]
    for top, row in enumerate(rows):
        for left, cell in enumerate(row):
            for covered in grid[top : top + cell.span_height] if cell.is_merge_origin else ():
                places = slice(left, left + cell.span_width)
                covered[places] = [grid[top][left]] * len(covered[places])
    return merged_table(grid) if len(grid) > 1 else "\n\n".join(text for row in grid for text in row if text)


def _diagram(shape: Any) -> Iterator[str]:
    """SmartArt keeps its words in a part of its own."""
    for reference in shape.element.iter(_DIAGRAM):
        data: Any = parse_xml(shape.part.related_part(reference.get(qn("r:dm"))).blob)
        lines = ("".join(text.text or "" for text in line.iter(qn("a:t"))) for line in data.iter(qn("a:p")))
        yield "\n".join(f"- {literal(line.strip())}" for line in lines if line.strip())
