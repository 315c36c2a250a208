"""Sends each part of one answer down the cheapest path that can settle it."""

import time
from collections.abc import Sequence, Set
from functools import cached_property

from apps.common.markup import plain
from apps.verification import exact
from apps.verification.claims import Statement, split_claims
from apps.verification.evidence import Library, Span, spans_of
from apps.verification.findings import Examiner, Finding
from apps.verification.limits import MAX_QUOTES, MAX_SECONDS, MAX_SOURCE_SENTENCES, check_limit
from apps.verification.report import Evidence
from apps.verification.segments import Segment, segments
from apps.verification.values import Quote, Sentence, Source


class Inquiry:
    def __init__(
        self, sources: Sequence[Source], *, question: str, answer: str, links: Set[str] = frozenset()
    ) -> None:
        self.started = time.monotonic()
        self.sources = sources
        self.question = question
        self.answer = answer
        self.links = links
        self.segments = [segments(source.text) for source in sources]
        check_limit(sum(map(len, self.segments)), MAX_SOURCE_SENTENCES, "source sentences")

    def examine_sentence(self, sentence: Sentence) -> list[Finding]:
        self._check_time()
        check_limit(len(sentence.quotes), MAX_QUOTES, "quotes for a sentence")
        if not sentence.text.strip() or not sentence.quotes:
            return [Finding(sentence.text, fault="Every sentence needs words and a quote.")]
        quotes = tuple(filter(None, map(self._locate, sentence.quotes)))
        if len(quotes) < len(sentence.quotes):
            return [Finding(sentence.text, fault="A quote does not occur in its source.")]
        if all(map(self._is_whole, quotes)) and exact.is_exact(sentence.text, quotes, self.segments):
            return [Finding(sentence.text, quotes)]
        # A quote is read with the rest of its sentence, which may hold a "not" or a condition.
        quoted = [
            span for span in self._examiner.library.spans if any(_overlap(span, quote) for quote in quotes)
        ]
        findings = [self._examine(statement, quoted) for statement in split_claims(sentence.text)]
        return findings or [
            Finding(sentence.text, fault="The sentence states nothing that a quote could support.")
        ]

    def examine_statement(self, statement: Statement) -> Finding:
        for source, segment in self._by_wording.get(exact.wording(statement.text), ()):
            if statement.says_yes is None and _keeps_lead(statement, segment):
                evidence = Evidence(source, segment.start, segment.end, segment.text)
                return Finding(statement.text, (evidence,), is_topic=statement.is_topic)
        return self._examine(statement)

    def _examine(self, statement: Statement, quoted: Sequence[Span] | None = None) -> Finding:
        self._check_time()
        return self._examiner.examine(statement, quoted)

    def _check_time(self) -> None:
        check_limit(time.monotonic() - self.started, MAX_SECONDS, "seconds; send less at a time")

    def _locate(self, quote: Quote) -> Evidence | None:
        if not 0 <= quote.source < len(self.sources):
            return None
        text = self.sources[quote.source].text
        return exact.locate(quote.text, quote.source, text, self.segments[quote.source])

    def _is_whole(self, quote: Evidence) -> bool:
        return exact.is_whole(quote, self.sources[quote.source].text, self.segments[quote.source])

    @cached_property
    def _by_wording(self) -> dict[str, list[tuple[int, Segment]]]:
        found: dict[str, list[tuple[int, Segment]]] = {}
        for source, its_segments in enumerate(self.segments):
            for segment in its_segments:
                for text in {segment.text, plain(segment.text)}:
                    found.setdefault(exact.wording(text), []).append((source, segment))
        return found

    @cached_property
    def _examiner(self) -> Examiner:
        spans = [
            span
            for index, source in enumerate(self.sources)
            for span in spans_of(index, self.segments[index], source.context)
        ]
        return Examiner(Library(spans), question=self.question, answer=self.answer, links=self.links)


def _overlap(span: Span, quote: Evidence) -> bool:
    return span.source == quote.source and span.segment.start < quote.end and quote.start < span.segment.end


def _keeps_lead(statement: Statement, segment: Segment) -> bool:
    """A copied item or row says something else under another lead-in or header."""
    return not statement.lead or (
        segment.lead is not None and exact.same_wording(statement.lead, plain(segment.lead.text))
    )
