"""Finds the web addresses in a text, spelt as the verifier reads them."""

import regex

from apps.common.markup import label

MAX_ADDRESS_CHARACTERS = 2000
MAX_LABEL_CHARACTERS = 200

_ADDRESS = regex.compile(
    r"""(?:\[(?P<words>[^\[\]\n]{0,200}+)\]\(<?)?(?P<url>\bhttps?://[^\s<>"“”\[\]|`]++)"""
)


def addresses_in(text: str) -> dict[str, str]:
    """Each address, with the words that link to it if there are any."""
    found: dict[str, str] = {}
    for match in _ADDRESS.finditer(text):
        url = as_compared(match["url"])
        if len(url) <= MAX_ADDRESS_CHARACTERS and not found.get(url):
            found[url] = label(match["words"] or "")
    return found


def as_compared(url: str) -> str:
    """Punctuation after an address belongs to the sentence."""
    return url.rstrip(".,;:!?)'’*_")
