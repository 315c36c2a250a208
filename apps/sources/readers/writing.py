"""Writes words as Markdown that reads back as the same words."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from apps.common.markup import plain
from apps.sources.readers.limits import Limits
from apps.sources.values import Extracted

# A longer code span would be cut into sentences.
_LONGEST_SPAN = 200
_OPENS_BLOCK = re.compile(r"#{1,6}(?:\s|$)|>+(?:\s|$)|\||```|~~~|[-*_=|: ]{2,}$")
_LIST_MARKER = re.compile(r"(?:[-*+•–]|\d{1,3}[.)]|\(\d{1,2}\)|\(?[a-z]\))\s+")
_INLINE_MARK = re.compile(r"[\\*_`\[<&~]")
_WORD = re.compile(r"\S*[^\s.,;:!?]")
_FENCED = re.compile(r"^( *(`{3,})[^`\n]*\n(?:.*\n)*? *\2`* *)$", re.MULTILINE)
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.IGNORECASE)
_UNSAFE_IN_ADDRESS = str.maketrans({" ": "%20", "\n": "", "\t": "", "|": "%7C"})
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Entry(str):
    """A part of a document that shares no chunk with what is around it."""


class Heading(str):
    pass


def assemble(title: str, parts: Iterable[str], limits: Limits) -> Extracted:
    """The parts with a blank line between them. An entry starts at the headings just above it."""
    kept: list[str] = []
    starts: list[int] = []
    position = opening = 0
    after_entry = False
    for part in filter(None, parts):
        if after_entry or isinstance(part, Entry):
            starts.append(opening)
        kept.append(part)
        position += len(part) + 2
        limits.check_characters(position - 2)
        if not isinstance(part, Heading):
            opening, after_entry = position, isinstance(part, Entry)
    return Extracted(title, "\n\n".join(kept), entry_starts=tuple(dict.fromkeys(starts)))


def inline(words: str) -> str:
    """One line, marked only if Markdown would change it, as it would `2*3*4`."""
    return words if _is_safe(words) else _protected(words)


def prose(text: str) -> str:
    """As `inline`, but word by word, so that its sentences stay apart."""
    if _is_safe(text):
        return text
    return _WORD.sub(lambda word: _protected(word[0]) if _INLINE_MARK.search(word[0]) else word[0], text)


def heading(words: str, level: int) -> Heading:
    words = " ".join(words.split())
    # Markdown drops a heading's closing marks, as in "Order #".
    text = _protected(words) if re.search(r"(?:^| )#+$", words) else inline(words)
    return Heading(f"{'#' * min(level, 6)} {text}" if words else "")


def literal(text: str) -> str:
    """A cell or field as running text. Its own lists and closed code fences stay what they are."""
    is_one_line = "\n" not in text
    return "".join(
        part if is_code else "\n".join(_literal_line(line, is_one_line) for line in part.split("\n"))
        for part, is_code in split_code(text)
    )


def unmarked(line: str) -> str:
    """A line of Markdown that must not be taken for a heading, quote, row, rule or fence."""
    return f"\\{line}" if _OPENS_BLOCK.match(line) else line


def split_code(markdown: str) -> Iterator[tuple[str, bool]]:
    """Its stretches in order, and whether each is a fenced code block."""
    position = 0
    for match in _FENCED.finditer(markdown) if "```" in markdown else ():
        yield markdown[position : match.start()], False
        yield match[1], True
        position = match.end()
    yield markdown[position:], False


def fenced(code: str, language: str = "") -> str:
    code = re.sub(r"\A\s*\n", "", code.replace("\xa0", " ").rstrip())
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}" if code else ""


def link(text: str, address: str) -> str:
    """Only an address that a customer could follow is kept."""
    words, address = text.strip(), address.strip().translate(_UNSAFE_IN_ADDRESS)
    scheme = _SCHEME.match(address)
    is_followable = scheme is None or scheme[1].lower() in ("http", "https", "mailto", "tel")
    if not words or address[:1] in ("", "#") or not is_followable or words == address or "\n" in words:
        return text
    return text.replace(words, f"[{words}]({address})", 1)


def linked_text(runs: Iterable[tuple[str, str]]) -> str:
    """A paragraph from its runs, each with its words and the address that it links to, if any."""
    parts = []
    for address, group in groupby(runs, key=lambda run: run[1]):
        text = prose("".join(words for words, _ in group))
        parts.append(link(text, address) if _SCHEME.match(address) else text)
    return "\n".join(filter(None, (unmarked(" ".join(line.split())) for line in "".join(parts).split("\n"))))


def list_item(marker: str, text: str, depth: int) -> str:
    indent = "    " * depth
    return f"{indent}{marker} " + text.replace("\n", f"\n{indent}{' ' * len(marker)} ")


def raised(text: str) -> str:
    """Left bare, a footnote's number would turn "€30" into "€301"."""
    return text.translate(_RAISED) if text.strip().isdigit() else text


def _literal_line(line: str, is_alone: bool) -> str:
    words = line.strip()
    marker = _LIST_MARKER.match(words)
    is_lone_mark = len(words) == 1 and words in "-*_=:"
    if _OPENS_BLOCK.match(words) or is_lone_mark or (marker and is_alone):
        return line.replace(words, _protected(words), 1)
    words = words[marker.end() :] if marker else words
    return inline(words).join(line.rsplit(words, 1)) if words else line


def _protected(words: str) -> str:
    """A code span leaves the words themselves untouched, so it is preferred to escapes."""
    if len(words) <= _LONGEST_SPAN and "`" not in words:
        return f"`{words}`"
    return unmarked(words if _is_safe(words) and "`" not in words else _INLINE_MARK.sub(r"\\\g<0>", words))


def _is_safe(text: str) -> bool:
    return not _INLINE_MARK.search(text) or plain(text) == " ".join(text.split())
