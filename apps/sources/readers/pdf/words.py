"""A page's words, each with its place and type size."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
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


# PDFium turns a hyphen at the end of a line into U+0002 and leaves the line break out.
_WORD = re.compile(r"[^\s\x02]+\x02?")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\xad\ue000-\uf8ff\ufffd-\uffff]")
_LIGATURE = re.compile(r"[\ufb00-\ufb06]")
_SYMBOL_BULLETS = {"\uf0b7", "\uf0a7", "\uf0d8", "\uf0fc", "\x7f"}
_BOLD_FONT = re.compile(rb"bold|black|heavy|cmbx", re.IGNORECASE)


def words_of(page: pdfium.PdfPage) -> Iterator[Word]:
    text_page = page.get_textpage()
    handle, media, rotation = text_page.raw, page.get_mediabox(), page.get_rotation()
    codes = (raw.FPDFText_GetUnicode(handle, index) for index in range(text_page.count_chars()))
    characters = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
    for match in _WORD.finditer(characters):
        if text := _clean(match[0]):
            first = text_page.get_charbox(match.start(), loose=True)
            last = text_page.get_charbox(match.end() - 1, loose=True)
            box = _shown((*map(min, first[:2], last[:2]), *map(max, first[2:], last[2:])), media, rotation)
            yield Word(text, box, _size(handle, match.start()), _is_bold(handle, match.start()))


def _clean(word: str) -> str:
    if word.isascii() and word.isprintable():
        return word
    if word in _SYMBOL_BULLETS:
        return "•"
    word = word.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\x02", "-")
    return _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), _UNPRINTABLE.sub("", word))


def _shown(box: tuple[float, ...], media: tuple[float, ...], rotation: int) -> Box:
    left, top, right, bottom = box[0] - media[0], media[3] - box[3], box[2] - media[0], media[3] - box[1]
    width, height = media[2] - media[0], media[3] - media[1]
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
