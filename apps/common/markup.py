"""Inline Markdown as a customer should read it."""

import re
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_MARKUP = re.compile(r"[*_`\[<\\&~]")
_LINE_BREAK = re.compile(r"<br ?/?>|(?<=\n)[ \t]*+(?:> ?)++", re.IGNORECASE)
_ADDRESS_TAIL = re.compile(r"://[^\s<>\[\]`]*[^\s<>\[\]`*_~.,;:!?)]")
# The parser slows down on long runs of unmatched brackets, so it is given a stretch at a time.
_STRETCH = re.compile(r".{1,4000}(?: |$)|.{4000}")


class _Parser(MarkdownIt):
    """Leaves addresses exactly as written, since a reply may only use links that its sources hold."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


def _bare_address(state: StateInline, silent: bool) -> bool:
    """Stops underscores and stars inside an address from being read as emphasis."""
    match = _ADDRESS_TAIL.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if not silent:
        state.pending += match[0]
    state.pos = match.end()
    return True


_parser = _Parser("commonmark", {"html": False, "maxNesting": 5}).enable("strikethrough")
_parser.inline.ruler.after("text", "bare_address", _bare_address)


def plain(markdown: str) -> str:
    """One line with no emphasis, code marks, images or struck-out words. A link is `words (address)`."""
    return _render(markdown, addresses=True)


def label(markdown: str) -> str:
    """As `plain`, but a link is only its words: for titles and headings."""
    return _render(markdown, addresses=False)


def _render(markdown: str, *, addresses: bool) -> str:
    text = " ".join(_LINE_BREAK.sub(" ", markdown).split())
    if not _MARKUP.search(text):
        return text
    parsed = (_parser.parseInline(stretch)[0].children or [] for stretch in _STRETCH.findall(text))
    return " ".join("".join(part for tokens in parsed for part in _parts(tokens, addresses)).split())


def _parts(tokens: Iterable[Token], addresses: bool) -> Iterator[str]:
    address, words, struck = "", "", 0
    for token in tokens:
        if token.tag == "s":
            struck += token.nesting
        elif struck or token.type == "image":
            continue
        elif token.type == "link_open":
            address, words = str(token.attrs["href"]), ""
        elif token.type == "link_close":
            yield _link(words, address) if addresses else words
            address = ""
        elif address:
            words += token.content
        else:
            yield token.content


def _link(words: str, address: str) -> str:
    address = address.removeprefix("mailto:").removeprefix("tel:")
    if address.startswith("#") or address == words:
        return words
    return f"{words} ({address})" if words.strip() else address
