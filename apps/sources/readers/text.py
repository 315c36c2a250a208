"""Plain text, kept as it is written."""

from pathlib import Path

from apps.common.markup import label
from apps.sources.readers.decoding import decode
from apps.sources.readers.limits import Limits
from apps.sources.structure import UNMARKED_LEVEL, Kind, blocks
from apps.sources.values import Extracted

_OPENING = 20_000


def read(path: Path, limits: Limits) -> Extracted:
    text = decode(path.read_bytes())
    return Extracted(first_heading(text), text)


def first_heading(text: str) -> str:
    """A heading that is only guessed counts when it opens the text."""
    for index, block in enumerate(blocks(text[:_OPENING])):
        if block.kind is Kind.HEADING and (index == 0 or block.level < UNMARKED_LEVEL):
            return label(text[slice(*block.body)])
    return ""
