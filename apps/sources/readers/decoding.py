"""Bytes as text."""

import re

import chardet
from chardet.registry import lookup_encoding

from apps.common.errors import InvalidInput

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii")
# What Excel and Notepad save in. With rarer ones on offer, a lone € is often misread.
_CODE_PAGES = (*(f"cp{number}" for number in (*range(1250, 1257), 932, 949)), "gb18030", "big5hkscs")
# Servers and templates give these whatever the page is in.
_SAYS_NOTHING = ("iso8859-1", *_UNICODE)
_COLOUR_CODE = re.compile(rb"\x1b\[[\d;]{0,20}m")


def decode(data: bytes, *labels: str | None) -> str:
    """Text with Unix line ends. `labels` are the charsets that a server and its page name."""
    if data.startswith(b"%PDF-"):
        raise InvalidInput("The file is a PDF, not text. Give it a name that ends in .pdf.")
    data = _COLOUR_CODE.sub(b"", data)
    declared = [
        name for label in labels if (name := lookup_encoding(label or "")) and name not in _SAYS_NOTHING
    ]
    offered = (*_UNICODE, *(declared[:1] or _CODE_PAGES))
    try:
        encoding = chardet.detect(
            data, max_bytes=len(data) + 1, include_encodings=offered, no_match_encoding="utf-8"
        )["encoding"]
        text = data.decode(encoding) if encoding else "\x00"
    except ValueError:
        raise InvalidInput("The file is binary data, or its encoding is damaged. Save it as UTF-8.") from None
    if "\x00" in text:
        raise InvalidInput("The file holds NUL bytes or other binary data, not text. Save it as UTF-8.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def without_fence(text: str) -> str:
    """Data that was copied from a chat or a web page often comes inside a code fence."""
    fenced = re.fullmatch(r"\s*```\w*(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] if fenced else text
