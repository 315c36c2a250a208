"""Text as a reader sees it, with a way back to the characters that were sent."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\x00-\x08\x0e-\x1f\x7f]")

FULL_WIDTH = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
# One character for one, so that places are kept and a stream can be folded piece by piece.
PLAIN_FORMS = {
    **FULL_WIDTH,
    **dict.fromkeys([0x0B, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000], " "),
    **dict.fromkeys([0x85, 0x2028, 0x2029], "\n"),
    **dict.fromkeys(map(ord, "‘’ʼ"), "'"),
    **dict.fromkeys(map(ord, "“”"), '"'),
    **dict.fromkeys(map(ord, "‐‑‒–−"), "-"),
    **dict.fromkeys(range(0xD800, 0xE000), "\ufffd"),  # RE2 reads UTF-8, which has no lone surrogates.
}


class Legible(NamedTuple):
    text: str
    places: Sequence[int]
    """Where each character of `text` stands in the original."""


def legible(original: str) -> Legible:
    plain = original.translate(PLAIN_FORMS)
    hidden = {found.start() for found in INVISIBLE.finditer(plain)}
    if not hidden:
        return Legible(plain, range(len(plain)))
    return Legible(INVISIBLE.sub("", plain), [place for place in range(len(plain)) if place not in hidden])
