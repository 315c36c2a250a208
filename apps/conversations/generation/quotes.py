"""Mends the slips that models make in copying a quote, so that they cost no repair.

It only ever swaps a quote for a source's own words, which the claim must then stand on.
"""

from collections.abc import Sequence

from apps.common.markup import label, plain
from apps.sources.structure import units
from apps.verification.values import Quote, Source

_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")


def as_in_sources(quote: Quote, sources: Sequence[Source]) -> Quote:
    """Forgives a wrong source number, and lost Markdown, list markers, capitals and curly quotation marks."""
    wanted = _loosely(quote.text)
    for index in sorted(range(len(sources)), key=lambda index: index != quote.source):
        text = sources[index].text
        if quote.text.strip() in text:
            return Quote(index, quote.text)
        for unit in units(text):
            own = text[unit.start : unit.end]
            if wanted in (_loosely(own), _loosely(label(own))):
                return Quote(index, own)
    return quote


def _loosely(text: str) -> str:
    return " ".join(plain(text).translate(_TYPOGRAPHY).casefold().split()).strip(" .-*")
