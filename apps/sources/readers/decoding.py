"""Bytes as text."""

import codecs
import re
from contextlib import suppress

from apps.common.errors import InvalidInput

_WESTERN = "windows-1252"
_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF32_BE: "utf-32"}
_MARKS |= {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}m")
# What another alphabet, or damaged UTF-8, looks like when it is read as Windows-1252.
_GARBLED = re.compile(r"[À-ÿ]{5}|[^\x00-\x7f\xa0•…–—·]{7}|Ã[\xa1-\xbf]|â€|\ufffd")
# Polish and Czech do not look garbled, but "łż" comes out as "³¿", and "řě" as "øì".
_CENTRAL_EUROPEAN = re.compile(r"[A-Za-z][³¹¿ì][a-zóê]|pø[eií]|øí|[a-z]œ[æc]")
# What Excel and Notepad save in outside western Europe.
_CODE_PAGES = ["cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "cp950"]
_ENOUGH_TO_TELL = 100


def decode(data: bytes, declared: str | None = None) -> str:
    """Text with Unix line ends. A statistical guess would misread a lone € or £, so the order is fixed."""
    if data.startswith(b"%PDF-"):
        raise InvalidInput("The file is a PDF, not text. Give it a name that ends in .pdf.")
    try:
        text, is_known = data.decode(), True
    except UnicodeDecodeError:
        text, is_known = _beyond_utf8(data, declared)
    if "\x00" in text:
        raise InvalidInput("The file holds NUL bytes, so it is binary data and not text. Save it as UTF-8.")
    if len(_CONTROL.findall(text, 0, 100_000)) > 2 + min(len(text), 100_000) / 100:
        raise InvalidInput("The file holds binary data, not text.")
    if not is_known and _GARBLED.search(text):
        text = _in_code_page(data)
    elif not is_known and len(_CENTRAL_EUROPEAN.findall(text, 0, 100_000)) > 1:
        text = data.decode("cp1250", errors="replace")
    return _COLOUR_CODE.sub("", text).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _beyond_utf8(data: bytes, declared: str | None) -> tuple[str, bool]:
    """The text, and whether the file itself said how to read it."""
    stated = next((encoding for mark, encoding in _MARKS.items() if data.startswith(mark)), declared)
    if stated and stated != _WESTERN:
        with suppress(UnicodeError, LookupError):
            return data.decode(stated), True
    return data.decode(_WESTERN, errors="replace"), False


def _in_code_page(data: bytes) -> str:
    """Only when there is enough text to tell, and it reads as some language."""
    from charset_normalizer import from_bytes  # Slow to import, and most files never need it.

    sample = b"\n".join(line for line in data[:1_000_000].splitlines()[:5000] if not line.isascii())
    is_damaged_utf8 = sample.decode(errors="replace").count("\ufffd") * 10 < sum(
        byte > 127 for byte in sample
    )
    if sum(byte > 127 for byte in sample) >= _ENOUGH_TO_TELL and not is_damaged_utf8:
        best = from_bytes(sample, cp_isolation=_CODE_PAGES, preemptive_behaviour=False).best()
        if best and best.chaos < 0.1 and (best.coherence or _is_japanese_or_korean(str(best))):
            with suppress(UnicodeDecodeError):
                return data.decode(best.encoding)
    raise InvalidInput("The file's encoding cannot be told for sure. Save it as UTF-8.")


def _is_japanese_or_korean(text: str) -> bool:
    """Other bytes seldom decode to this much kana, or to Hangul with no Chinese among it."""
    kana, hangul, han = (len(re.findall(f"[{script}]", text)) for script in ("ぁ-ヶ", "가-힣", "一-鿿"))
    return kana > han / 2 or hangul > 20 * han


def without_fence(text: str) -> str:
    """Data that was copied from a chat or a web page often comes inside a code fence."""
    fenced = re.fullmatch(r"\s*```\w*(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] if fenced else text
