"""A page's words, each with its place and type size."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw


class Box(NamedTuple):
    """In points from the top left corner of the page as it is shown."""

    left: float
    top: float
    right: float
    bottom: float


class Word(NamedTuple):
    text: str
    box: Box
    size: float
    is_bold: bool


LIST_MARKER = re.compile(r"[•◦▪‣●■○·*–-]|\d{1,3}[.)]|\(?[a-z]\)|\(\d{1,2}\)")

# PDFium turns a hyphen at the end of a line into U+0002 and leaves the line break out.
_WORD = re.compile(r"[^\s\x02]+\x02?")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\xad\ue000-\uf8ff\ufffd-\uffff]")
_LIGATURE = re.compile(r"[\ufb00-\ufb06]")
_SYMBOL_BULLETS = {"\uf0b7", "\uf0a7", "\uf0d8", "\uf0fc", "\x7f"}
# More shapes than this are an illustration, in which the search for cells would take minutes.
_MAX_SHAPES = 5000
_BOLD_FONT = re.compile(rb"bold|black|heavy|cmbx", re.IGNORECASE)


def around(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def shapes_of(page: pdfium.PdfPage) -> list[Box]:
    """What is drawn rather than written: rules, boxes and bullets."""
    frame, rotation = page.get_bbox(), page.get_rotation()
    paths = list(page.get_objects(filter=[raw.FPDF_PAGEOBJ_PATH]))
    return [_shown(path.get_bounds(), frame, rotation) for path in paths] if len(paths) <= _MAX_SHAPES else []


def with_bullets(words: Sequence[Word], shapes: Sequence[Box]) -> Iterator[Word]:
    """Browsers draw a list's bullets as small shapes, which are given back here as words."""
    dots = [box for box in shapes if 2 < box.right - box.left < 8 and 2 < box.bottom - box.top < 8]
    for at, word in enumerate(words):
        if at == 0 or abs(word.box.top - words[at - 1].box.top) > word.size / 2:
            beside = (dot for dot in dots if word.box.top < dot.top and dot.bottom < word.box.bottom)
            if any(0 < word.box.left - dot.right < 1.5 * word.size for dot in beside):
                yield word._replace(text="•")
        yield word


def words_of(page: pdfium.PdfPage) -> Iterator[Word]:
    text_page = page.get_textpage()
    handle, frame, rotation = text_page.raw, page.get_bbox(), page.get_rotation()
    codes = (raw.FPDFText_GetUnicode(handle, index) for index in range(text_page.count_chars()))
    characters = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
    for match in _WORD.finditer(characters):
        if text := _clean(match[0]):
            first = text_page.get_charbox(match.start(), loose=True)
            last = text_page.get_charbox(match.end() - 1, loose=True)
            box = _shown((*map(min, first[:2], last[:2]), *map(max, first[2:], last[2:])), frame, rotation)
            yield Word(text, box, _size(handle, match.start()), _is_bold(handle, match.start()))


def _clean(word: str) -> str:
    if word.isascii() and word.isprintable():
        return word
    if word in _SYMBOL_BULLETS:
        return "•"
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\x02", "-")
    return _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), _UNPRINTABLE.sub("", word))


def _shown(box: tuple[float, ...], frame: tuple[float, ...], rotation: int) -> Box:
    left, top, right, bottom = box[0] - frame[0], frame[3] - box[3], box[2] - frame[0], frame[3] - box[1]
    width, height = frame[2] - frame[0], frame[3] - frame[1]
    for _ in range(rotation // 90):
        left, top, right, bottom = height - bottom, left, height - top, right
        width, height = height, width
    return Box(left, top, right, bottom)


def _size(handle: object, index: int) -> float:
    # Many programs set every font at one point and scale the text instead.
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(handle, index, matrix)
    size = abs(float(raw.FPDFText_GetFontSize(handle, index))) * math.hypot(matrix.c, matrix.d)
    return max(1.0, round(size * 2) / 2)


def _is_bold(handle: object, index: int) -> bool:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(handle, index, name, len(name), None)
    return _BOLD_FONT.search(name.value) is not None
