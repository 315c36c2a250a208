"""Bytes as text."""

import re

from bs4.dammit import UnicodeDammit

from apps.common.errors import InvalidInput

_WESTERN = "windows-1252"
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}m")
# What another alphabet, or damaged UTF-8, looks like when it is read as Windows-1252.
_GARBLED = re.compile(r"[À-ÿ]{5}|[^\x00-\x7f\xa0•…–—·]{7}|Ã[\xa1-\xbf]|â€")


def decode(data: bytes, declared: str | None = None) -> str:
    """Text with Unix line ends. A statistical guess would misread a lone € or £, so the order is fixed."""
    if data.startswith(b"%PDF-"):
        raise InvalidInput("The file is a PDF, not text. Give it a name that ends in .pdf.")
    decoded = UnicodeDammit(data, user_encodings=["utf-8", declared or _WESTERN, _WESTERN])
    text = decoded.unicode_markup or ""
    if not text:
        return ""
    if "\x00" in text:
        raise InvalidInput("The file holds NUL bytes, so it is binary data and not text. Save it as UTF-8.")
    if len(_CONTROL.findall(text, 0, 100_000)) > 2 + min(len(text), 100_000) / 100:
        raise InvalidInput("The file holds binary data, not text.")
    encoding = decoded.original_encoding or ""
    is_known = encoding.startswith("utf-") or (encoding == declared and encoding != _WESTERN)
    if decoded.contains_replacement_characters or not (is_known or _is_western(text, encoding)):
        raise InvalidInput("The file is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    return _COLOUR_CODE.sub("", text).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _is_western(text: str, encoding: str) -> bool:
    return encoding == _WESTERN and not _GARBLED.search(text)
