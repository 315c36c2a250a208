"""Turns a verified answer into the reply's text and its numbered citations."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from apps.conversations.answerer import Excerpt
from apps.verification.verifier import Verified


@dataclass(frozen=True)
class Citation:
    number: int
    document_id: str
    external_id: str
    title: str
    url: str | None
    page: int | None
    quote: str


@dataclass(frozen=True)
class CitedDocument:
    """A cited document as it stands when the reply is committed."""

    url: str
    page_starts: Sequence[int]

    def page_at(self, offset: int) -> int | None:
        return bisect_right(self.page_starts, offset) or None


@dataclass(frozen=True)
class _Span:
    excerpt: Excerpt
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


# Quotes this close together have only space and a list marker between them.
_ADJACENT_CHARACTERS = 8
_FOOTNOTE = re.compile(r"(?P<fence>`{3,}+|~{3,}+).*?(?P=fence)|(?<!\w)\[\s*(?P<number>\d+)\s*\]", re.DOTALL)


def compose(
    verified: Verified, excerpts: Sequence[Excerpt], documents: Mapping[str, CitedDocument]
) -> tuple[str, list[Citation]]:
    """Quotes that follow one another in a document become one citation."""
    spans: list[_Span] = []
    numbers_by_sentence = []
    for sentence in verified.sentences:
        quoted = (
            _Span(excerpts[found.source], excerpts[found.source].start + found.start, found.quote)
            for found in sentence.evidence
        )
        numbers_by_sentence.append(sorted({_add(spans, span) for span in quoted}))
    citations = [_cite(number, span, documents) for number, span in enumerate(spans, 1)]
    return _lay_out(verified, numbers_by_sentence), citations


def _add(spans: list[_Span], new: _Span) -> int:
    for index, span in enumerate(spans):
        if joined := _join(span, new):
            spans[index] = joined
            return index + 1
    spans.append(new)
    return len(spans)


def _join(first: _Span, second: _Span) -> _Span | None:
    if first.excerpt.passage.document_id != second.excerpt.passage.document_id:
        return None
    if first.start <= second.start and second.end <= first.end:
        return first
    if not first.start <= second.start <= first.end + _ADJACENT_CHARACTERS:
        return None
    for excerpt in (first.excerpt, second.excerpt):
        if excerpt.start <= first.start and second.end <= excerpt.start + len(excerpt.text):
            text = excerpt.text[first.start - excerpt.start : second.end - excerpt.start]
            return replace(first, excerpt=excerpt, text=text)
    return None


def _cite(number: int, span: _Span, documents: Mapping[str, CitedDocument]) -> Citation:
    passage = span.excerpt.passage
    document = documents[passage.document_id]
    return Citation(
        number=number,
        document_id=passage.document_id,
        external_id=passage.external_id,
        title=passage.title,
        url=document.url or None,
        page=document.page_at(span.start),
        quote=span.text,
    )


def _lay_out(verified: Verified, numbers_by_sentence: list[list[int]]) -> str:
    """A marker ends each run of sentences that share their citations."""
    following = [*numbers_by_sentence[1:], []]
    marked = [
        (sentence.layout, _marked(sentence.text, numbers if numbers != after else []))
        for sentence, numbers, after in zip(verified.sentences, numbers_by_sentence, following, strict=True)
    ]
    blocks = []
    for layout, run in groupby(marked, key=lambda pair: pair[0]):
        texts = [text for _, text in run]
        if layout == "prose":
            blocks.append(" ".join(texts))
        elif layout == "code":
            blocks += texts
        else:
            blocks += [f"{n}. {text}" if layout == "step" else f"- {text}" for n, text in enumerate(texts, 1)]
    return "\n".join(blocks)


def _marked(text: str, numbers: list[int]) -> str:
    gap = "\n" if text.endswith(("```", "~~~")) else " "  # A closing fence stands alone on its line.
    return _without_markers(text) + (gap + "".join(f"[{number}]" for number in numbers) if numbers else "")


def _without_markers(text: str) -> str:
    """A source's own footnote numbers would read as Tenet's citations. Code is left alone."""
    return _FOOTNOTE.sub(lambda found: found[0] if found["fence"] else f"({found['number']})", text)
