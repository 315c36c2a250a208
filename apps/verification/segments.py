"""Cuts a source or an answer into whole statements, each with the heading and lead-in that govern it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

import regex

from apps.common.sentences import split_sentences, trim
from apps.verification.rendering import is_row


class Role(Enum):
    PROSE = auto()
    ITEM = auto()
    HEADING = auto()
    ROW = auto()


@dataclass(frozen=True)
class Segment:
    start: int
    end: int
    text: str
    role: Role
    heading: "Segment | None" = None
    lead: "Segment | None" = None
    """The sentence that introduces its list, or the header of its table."""

    @property
    def introduces(self) -> bool:
        return self.text.rstrip("*_").endswith((":", "："))


_LINE = regex.compile(r"[^\r\n]*+(?:\r\n?|\n|$)")
_OPENING = regex.compile(
    r"[\s\ufeff]*+(?:>++\s)*+\s*+"
    r"(?:(?P<heading>#{1,6}\s++)"
    r"|(?P<item>(?:[-*+•◦▪‣●■–]|\(?(?:\d{1,3}|[a-z])\)|\d{1,3}\.)\s++(?:\[[ xX]\] )?|•))?"
)
_RULE = regex.compile(r"[-=*_|:\s]++|(?:```|~~~)[\w+-]{0,12}")
_UNFINISHED = regex.compile(
    r"(?:,|n['’]t|\b(?:an?|the|and|or|but|of|to|for|with|within|without|by|from|at|in|on|than|is|are|your"
    r"|our|not|NOT|no|never|cannot|if|unless|only|except|when|until))$"
)
# A line of about this length that ends in mid-sentence was wrapped by an editor.
_WRAPPED_WIDTHS = range(60, 125)
_RAGGEDNESS = 12
_FIELD = regex.compile(r"[\w* -]{1,28}:")


def segments(text: str) -> list[Segment]:
    found: list[Segment] = []
    heading = lead = None
    for block in _blocks(text):
        if block.role is Role.HEADING:
            heading, lead = block, None
            found.append(block)
        elif block.role is Role.ROW:
            if not found or not _continues_table(text, found[-1], block):
                lead = None
            found.append(replace(block, heading=heading, lead=lead))
            lead = lead or block
        else:
            if block.role is Role.PROSE or (lead and lead.role is Role.ROW):
                lead = found[-1] if found and found[-1].introduces else None
            found.extend(replace(sentence, heading=heading, lead=lead) for sentence in _sentences(block))
            if found and found[-1].introduces:
                lead = replace(found[-1], lead=None)
    return found


def _continues_table(text: str, previous: Segment, row: Segment) -> bool:
    gap = text[previous.end : row.start]
    return previous.role is Role.ROW and (previous.lead is None or gap.count("\n") == 1)


def _sentences(block: Segment) -> Iterator[Segment]:
    for start, end in split_sentences(block.text):
        yield Segment(block.start + start, block.start + end, block.text[start:end], block.role)


def _blocks(text: str) -> Iterator[Segment]:
    spans: list[tuple[int, int, Role]] = []
    above = ""
    for line in _LINE.finditer(text):
        opening = _OPENING.match(text, *line.span())
        start, end = trim(text, opening.end() if opening else line.start(), line.end())
        words, role = text[start:end], _role(opening, text[start:end])
        if not words or _RULE.fullmatch(words):
            above = ""
            continue
        if above and role is Role.PROSE and _is_wrapped(above, words):
            start, _, role = spans.pop()
        spans.append((start, end, role))
        above = words if role in (Role.PROSE, Role.ITEM) else ""
    return (Segment(start, end, text[start:end], role) for start, end, role in spans)


def _role(opening: regex.Match[str] | None, words: str) -> Role:
    if opening and opening["heading"]:
        return Role.HEADING
    if opening and opening["item"]:
        return Role.ITEM
    return Role.ROW if is_row(words) and (words[0] == "|" or len(split_sentences(words)) == 1) else Role.PROSE


def _is_wrapped(above: str, line: str) -> bool:
    if line[0].islower() or _UNFINISHED.search(above[-12:]):
        return True
    is_full = len(above) in _WRAPPED_WIDTHS and len(line) <= len(above) + _RAGGEDNESS
    return is_full and not above.endswith(":") and not _FIELD.match(line)
