"""What the verifier takes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    text: str
    context: str = ""
    """The title and headings above `text`. A claim may draw on them, but they cannot be quoted."""


@dataclass(frozen=True)
class Quote:
    source: int
    """An index into the sources that the draft is verified against."""
    text: str


@dataclass(frozen=True)
class Sentence:
    text: str
    quotes: tuple[Quote, ...]
    layout: str = "prose"
    """`prose` runs on in a paragraph, `item` is a bullet, `step` a numbered line and `code` a block."""


@dataclass(frozen=True)
class Draft:
    sentences: tuple[Sentence, ...]
