"""Recognises a source's own whole sentences, which need no model in any language."""

from collections.abc import Sequence

import regex

from apps.verification.rendering import cells, render
from apps.verification.report import Evidence
from apps.verification.segments import Role, Segment

MAX_OCCURRENCES = 50


def same_wording(one: str, other: str) -> bool:
    return wording(one) == wording(other)


def wording(text: str) -> str:
    """Spacing and a closing full stop or colon change nothing."""
    return " ".join(text.split()).rstrip(".:。")


def locate(quote: str, source: int, text: str, segments: Sequence[Segment]) -> Evidence | None:
    """Where the quote stands, preferring a place where it is whole. Only white space may differ."""
    pattern = r"\s+".join(map(regex.escape, quote.split()))
    first = None
    for count, found in enumerate(regex.finditer(pattern, text) if pattern else ()):
        evidence = Evidence(source, found.start(), found.end(), found[0])
        if is_whole(evidence, text, segments):
            return evidence
        first = first or evidence
        if count == MAX_OCCURRENCES:
            break
    return first


def touched(evidence: Evidence, segments: Sequence[Segment]) -> list[Segment]:
    return [segment for segment in segments if segment.start < evidence.end and evidence.start < segment.end]


def is_whole(evidence: Evidence, text: str, segments: Sequence[Segment]) -> bool:
    inside = touched(evidence, segments)
    if not inside or inside[0].start < evidence.start:
        return False
    return not text[evidence.end : inside[-1].end].strip("# ")


def is_exact(text: str, quotes: Sequence[Evidence], segments: Sequence[Sequence[Segment]]) -> bool:
    """Whether `text` is the rendering of whole `quotes`, with each row under its own table's header."""
    header: Segment | None = None
    for quote in quotes:
        first = touched(quote, segments[quote.source])[0]
        if first.role is not Role.ROW:
            header = None
        elif header is None:
            header = first
        elif not _heads(header, first):
            return False
    return same_wording(text, render([quote.quote for quote in quotes]))


def _heads(header: Segment, row: Segment) -> bool:
    if row.lead:
        return cells(row.lead.text) == cells(header.text)
    # An excerpt can hold a row without its header.
    return header.lead is None and len(cells(header.text)) == len(cells(row.text))
