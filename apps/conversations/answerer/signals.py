"""Describes each possible reply in numbers. None of them depends on how large the corpus is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from apps.conversations.answerer.asked import Asked, key_terms, missing, share_covered, terms_with_initials
from apps.conversations.answerer.page import Line, Page
from apps.conversations.answerer.replies import can_answer, complete, is_condition, is_empty_talk, lead_in
from apps.conversations.answerer.weights import Signals
from apps.inference.local import embedder, reader, reranker
from apps.sources.inquiry import inquire
from apps.sources.ranking import searchable_text
from apps.sources.spelling import respell
from apps.sources.structure import Kind
from apps.sources.values import Passage, Utterance

# These bound the time that a turn spends in models.
PASSAGES_READ = 3
LINES_BY_RANK = (8, 8, 8, 5, 3, 3)
MAX_LINE_CHARACTERS = 500
MAX_READ_CHARACTERS = 1_100

_NO_SPAN = -12.0


@dataclass(frozen=True)
class Candidate:
    page: Page
    reply: tuple[Line, ...]
    signals: Signals


@dataclass(frozen=True)
class _Span:
    """The line in which the reader found its answer."""

    line: Line | None = None
    margin: float = _NO_SPAN


class Reading:
    """One question, read against its best passages."""

    def __init__(self, question: str, history: Sequence[Utterance], passages: Sequence[Passage]) -> None:
        self.pages = [Page(passage) for passage in passages[: len(LINES_BY_RANK)]]
        texts = [searchable_text(passage.title, passage.piece) for passage in passages]
        inquiry = inquire(question, history)
        self.inquiry = replace(inquiry, question=respell(inquiry.question, texts))
        self.asked = Asked.of(self.inquiry.question, self.inquiry.topic)
        self.relevance = {
            page: self._relevance(text) if page.passage.relevance is None else page.passage.relevance
            for page, text in zip(self.pages, texts, strict=False)
        }
        self.spans = self._read(self.pages[:PASSAGES_READ])
        self.candidates = [
            found for rank, page in enumerate(self.pages) for found in self._candidates(page, rank)
        ]

    def gate_signals(self, chosen: Candidate) -> Signals:
        asked, page, signals = self.asked, chosen.page, chosen.signals
        reply = _under_headings(page, chosen.reply[-1], chosen.reply)
        nearby = terms_with_initials(f"{page.passage.title}\n{page.text}")
        said = terms_with_initials(reply) | terms_with_initials(searchable_text("", page.passage.piece))
        rivals = [
            relevance
            for other, relevance in self.relevance.items()
            if other.passage.document_id != page.passage.document_id
        ]
        question_vector = embedder().embed_queries([self.inquiry.in_context])[0]
        alone = reranker().score(self.inquiry.question, [reply])[0]
        is_factual = asked.seeks_fact and not asked.is_personal and not self.inquiry.topic
        return {
            **signals,
            "bias": 1.0,
            "reply": alone,
            "reply_below_zero": min(alone, 0.0),
            "passage_below_zero": min(signals["passage"], 0.0),
            "similarity": float(embedder().embed_passages([reply])[0] @ question_vector),
            "lead_over_other_pages": max(-3.0, min(3.0, signals["passage"] - max(rivals, default=-math.inf))),
            "covered_in_passage": share_covered(asked.terms, said),
            "covered_nearby": share_covered(asked.terms, nearby),
            "any_term_absent": float(bool(missing(asked.terms, nearby))),
            "name_absent": float(bool(asked.names - nearby)),
            "terms": math.log1p(len(asked.terms)),
            "follow_up": float(bool(self.inquiry.topic)),
            "factual": float(is_factual),
            "factual_span": is_factual * signals["span"],
        }

    def _relevance(self, text: str) -> float:
        return self.inquiry.relevance(reranker().score, [text])[0]

    def _read(self, pages: Sequence[Page]) -> dict[Page, _Span]:
        parts = [[f"{page.passage.title}:", *(line.words for line in page.own_lines)] for page in pages]
        found = reader().read(
            self.inquiry.in_context, [" ".join(part)[:MAX_READ_CHARACTERS] for part in parts]
        )
        spans = {}
        for page, part, span in zip(pages, parts, found, strict=True):
            ends = accumulate(len(text) + 1 for text in part)
            lines = (
                line for line, end in zip([None, *page.own_lines], ends, strict=True) if span.start < end
            )
            spans[page] = _Span(next(lines, None), max(span.margin, _NO_SPAN))
        return spans

    def _continues(self, page: Page) -> float:
        """How much of the last exchange was about this page."""
        earlier = key_terms(" ".join(text for text, _ in self.inquiry.context[:2]))
        return share_covered(earlier, key_terms(f"{page.passage.title} {page.text}"))

    def _candidates(self, page: Page, rank: int) -> Iterator[Candidate]:
        asked, span = self.asked, self.spans.get(page, _Span())
        lines = [line for line in page.own_lines if can_answer(page, line)]
        lines.sort(key=lambda line: (line is not span.line, len(missing(asked.terms, _terms([line])))))
        replies = {
            line: reply for line in lines[: LINES_BY_RANK[rank]] if (reply := complete(page, line, asked))
        }
        texts = [_under_headings(page, line, [*lead_in(page, line), line]) for line in replies]
        scores = self.inquiry.relevance(reranker().score, texts)
        wanted = asked.terms | asked.topic_terms
        continues = self._continues(page)
        for (line, reply), score in zip(replies.items(), scores, strict=True):
            said = terms_with_initials(_under_headings(page, line, reply))
            signals = {
                "line": score,
                "passage": self.relevance[page],
                "rank": math.log1p(rank),
                "span": span.margin if span.line in reply else min(span.margin, 0.0) / 2 + _NO_SPAN / 2,
                "holds_span": float(span.line is line),
                "covered": share_covered(asked.terms, said),
                "covered_in_line": share_covered(asked.terms, _terms([line])),
                "topic_covered": share_covered(asked.topic_terms, said),
                "opens_section": float(not page.before(line)),
                "opens_document": float(page.passage.piece.start == 0 and not page.before(line)),
                "gives_steps": float(asked.seeks_steps and any(part.kind is Kind.STEP for part in reply)),
                "wrong_shape": float(asked.is_wrong_shape(" ".join(part.words for part in reply))),
                "covered_in_headings": share_covered(asked.terms, key_terms(_under_headings(page, line, []))),
                "heading_asked": share_covered(key_terms(_nearest_heading(page, line)), wanted),
                "title_asked": share_covered(key_terms(page.passage.title), wanted),
                "unasked_condition": _unasked_condition(page, reply, wanted),
                "continues": continues,
                "follow_up_continues": continues * bool(self.inquiry.topic),
                "is_empty_talk": float(is_empty_talk(reply, asked)),
                "is_row": float(line.kind is Kind.ROW),
                "is_fragment": float(line.kind is Kind.SENTENCE and not (line.is_stopped or line.introduces)),
            }
            yield Candidate(page, reply, signals)


def _under_headings(page: Page, line: Line, lines: Sequence[Line]) -> str:
    headings = [above.words for above in line.headings] or page.passage.piece.headings
    above = " > ".join(filter(None, dict.fromkeys([page.passage.title, *headings])))
    words = " ".join(part.words[:MAX_LINE_CHARACTERS] for part in lines if part.kind is not Kind.HEADING)
    return f"{above}\n{words}"


def _nearest_heading(page: Page, line: Line) -> str:
    return line.headings[-1].words if line.headings else page.passage.title


def _unasked_condition(page: Page, reply: Sequence[Line], wanted: frozenset[str]) -> float:
    """How far the reply is about a special case that the customer did not mention."""
    conditions = [line for line in reply if line.kind is Kind.HEADING and is_condition(page, line)]
    return max((1 - share_covered(key_terms(line.words), wanted) for line in conditions), default=0.0)


def _terms(lines: Sequence[Line]) -> frozenset[str]:
    return terms_with_initials(" ".join(line.words for line in lines))
