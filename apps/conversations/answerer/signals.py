"""Describes each possible reply in numbers. None is a count from the corpus, which may be of any size."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from apps.common.words import terms
from apps.conversations.answerer.asked import Asked, key_terms, missing, share_covered, terms_with_initials
from apps.conversations.answerer.page import Line, Page
from apps.conversations.answerer.replies import can_answer, complete, is_condition, is_empty_talk, lead_in
from apps.conversations.answerer.weights import Signals, Weights
from apps.inference.local import embedder, reader, reranker
from apps.sources.inquiry import inquire
from apps.sources.ranking import searchable_text
from apps.sources.structure import Kind
from apps.sources.synonyms import in_their_words
from apps.sources.values import Passage, Utterance

if TYPE_CHECKING:
    from apps.inference.local.encoder import Floats

# These bound the time that a turn spends in models.
LINES_BY_RANK = (7, 6, 5, 3, 2, 2, 1, 1, 1, 1)
PASSAGES_READ = 2
MAX_LINE_CHARACTERS = 400
MAX_READ_CHARACTERS = 1_100

_NO_SPAN = -12.0
_SHORT_QUESTION_TERMS = 4
_CLEARLY_RELEVANT = 2.0
_UNRELATED = -12.0


@dataclass(frozen=True, eq=False)
class Option:
    """A line that might answer, and the reply that it would become."""

    page: Page
    rank: int
    line: Line
    reply: tuple[Line, ...]

    @cached_property
    def headings(self) -> str:
        above = [line.words for line in self.line.headings] or self.page.passage.piece.headings
        return " > ".join(filter(None, dict.fromkeys([self.page.passage.title, *above])))

    @cached_property
    def line_text(self) -> str:
        return self._under_headings([*lead_in(self.page, self.line)[-1:], self.line])

    @cached_property
    def reply_text(self) -> str:
        return self._under_headings([line for line in self.reply if line.kind is not Kind.HEADING])

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms_with_initials(self.reply_text)

    @cached_property
    def nearby_terms(self) -> frozenset[str]:
        return terms_with_initials(f"{self.headings}\n{self.page.text}")

    def _under_headings(self, lines: Sequence[Line]) -> str:
        return f"{self.headings}\n{' '.join(line.words[:MAX_LINE_CHARACTERS] for line in lines)}"


@dataclass(frozen=True)
class Candidate:
    option: Option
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
        self._texts = {page: searchable_text(page.passage.title, page.passage.piece) for page in self.pages}
        inquiry = inquire(question, history)
        self.inquiry = replace(inquiry, question=in_their_words(inquiry.question, [*self._texts.values()]))
        self.query = self.inquiry.in_context
        self.asked = Asked.of(self.inquiry.bare_question, self.inquiry.topic)

    @cached_property
    def candidates(self) -> list[Candidate]:
        if not terms(self.query) or not self._options:
            return []
        texts = [option.line_text for option in self._options]
        scores = zip(
            self._options, reranker().score(self.query, texts), self._similarities(texts), strict=True
        )
        return [
            Candidate(option, {"line": logit, "line_similarity": similarity, **self._signals(option)})
            for option, logit, similarity in scores
        ]

    def best(self, weights: Weights) -> Candidate:
        return max(self.candidates, key=lambda candidate: weights.merit(candidate.signals))

    def gate_signals(self, chosen: Candidate) -> Signals:
        asked, option, signals = self.asked, chosen.option, chosen.signals
        nearby = option.nearby_terms
        relevance, similarity = signals["line"], signals["line_similarity"]
        if option.reply_text != option.line_text:
            relevance = max(relevance, *reranker().score(self.query, [option.reply_text]))
            [similarity] = self._similarities([option.reply_text])
        # The reader was trained on impersonal questions of fact, and is to be trusted most on those.
        is_factual = asked.seeks_fact and not asked.is_personal and not self.inquiry.topic
        # In a short question every word matters. A long one has words that no answer would repeat.
        is_short = len(asked.terms) <= _SHORT_QUESTION_TERMS
        lacks_word = is_short and bool(missing(asked.terms, nearby))
        lacks_name = is_short and bool(asked.names - nearby)
        # A row that has every word of "How do I fold the Pika?" still gives no steps.
        is_entry = signals["is_row"] * (not asked.seeks_steps)
        return {
            **signals,
            "bias": 1.0,
            "relevance": relevance,
            "relevance_below_zero": min(relevance, 0.0),
            "similarity": similarity,
            "lead_over_other_pages": (not is_factual) * self._lead_over_other_pages(chosen),
            "page_chance": self._page_chance(option.page),
            # The cross-encoder thinks little of a page's opening as the answer to "What is your policy?".
            "overview_below_zero": signals["is_overview"] * min(relevance, 0.0),
            "covered_in_title": share_covered(asked.terms, key_terms(option.page.passage.title)),
            "word_unknown": float(is_short and bool(missing(asked.terms, self._all_terms))),
            "word_absent": float(
                lacks_name or (lacks_word and not is_factual and relevance < _CLEARLY_RELEVANT)
            ),
            "code_found": float(any(not term.isalpha() for term in asked.names & option.terms)),
            "row_covers_all": is_entry * (not missing(asked.terms, option.terms)),
            "row_has_shape": is_entry * (bool(asked.shape) and not signals["wrong_shape"]),
            "factual": float(is_factual),
            "factual_span": is_factual * signals["span"],
        }

    def answers_only_the_topic(self, chosen: Candidate) -> bool:
        """Whether a follow-up brought up something new of which the reply's page says nothing."""
        new = self.asked.terms
        return bool(self.inquiry.topic and new) and missing(new, chosen.option.nearby_terms) == new

    def _signals(self, option: Option) -> Signals:
        asked, page, line, reply = self.asked, option.page, option.line, option.reply
        span = self._spans.get(page, _Span())
        wanted = asked.terms | asked.topic_terms | asked.implied_terms
        opens_document = page.passage.piece.start == 0 and not page.before(line)
        nearest_heading = line.headings[-1].words if line.headings else page.passage.title
        return {
            "passage": self._relevance[page],
            "rank": math.log1p(option.rank),
            "chance": math.log(self._chances[page]),
            "span": span.margin if span.line in reply else (min(span.margin, 0.0) + _NO_SPAN) / 2,
            "covered": share_covered(asked.terms, option.terms),
            "rare_covered": self._rare_covered(option.terms),
            "covered_in_line": share_covered(asked.terms, terms_with_initials(line.words)),
            "covered_in_headings": share_covered(asked.terms, key_terms(option.headings)),
            "phrases_covered": asked.phrases_in(option.reply_text),
            "heading_asked": share_covered(key_terms(nearest_heading), wanted),
            "title_asked": share_covered(key_terms(page.passage.title), wanted),
            "unasked_condition": _unasked_condition(option, wanted),
            "continues": self._continues[page],
            "opens_section": float(not page.before(line)),
            "is_overview": float(opens_document and self._wants_overview(page)),
            "column_asked": _column_asked(line, asked),
            "gives_steps": float(asked.seeks_steps and any(part.kind is Kind.STEP for part in reply)),
            "wrong_shape": float(asked.is_wrong_shape(" ".join(part.words for part in reply))),
            "is_empty_talk": float(is_empty_talk(reply, asked)),
            "is_row": float(line.kind is Kind.ROW),
            "is_fragment": float(line.kind is Kind.SENTENCE and not (line.is_stopped or line.introduces)),
        }

    def _wants_overview(self, page: Page) -> bool:
        """Whether the page's title is the question, and no figure or procedure is asked for."""
        asked = self.asked
        has_steps = asked.seeks_steps and any(line.kind is Kind.STEP for line in page.lines)
        return (
            not (asked.shape or has_steps) and share_covered(asked.terms, key_terms(page.passage.title)) == 1
        )

    def _page_chance(self, page: Page) -> float:
        document = page.passage.document_id
        return sum(chance for other, chance in self._chances.items() if other.passage.document_id == document)

    @cached_property
    def _all_terms(self) -> frozenset[str]:
        return terms_with_initials("\n".join(self._texts.values()))

    @cached_property
    def _chances(self) -> dict[Page, float]:
        """The search's odds on each passage, among those that are left. Without any, they are even."""
        odds = {page: page.passage.chance or 1.0 for page in self.pages}
        return {page: odd / sum(odds.values()) for page, odd in odds.items()}

    @cached_property
    def _options(self) -> list[Option]:
        options = [option for rank, page in enumerate(self.pages) for option in self._options_on(page, rank)]
        if self.asked.seeks_phone_number:
            return [
                option for option in options if not self.asked.is_wrong_shape(option.reply_text)
            ] or options
        return options

    def _options_on(self, page: Page, rank: int) -> Iterator[Option]:
        """The page's likeliest lines: the reader's, then those with most of the question's words."""
        asked, pointed_at = self.asked, self._spans.get(page, _Span()).line
        wanted = missing(asked.terms | asked.topic_terms, key_terms(page.passage.title))

        def doubt(line: Line) -> tuple[bool, int, bool, bool]:
            lacks = len(missing(wanted, terms_with_initials(line.words)))
            return (
                line is not pointed_at,
                lacks,
                asked.is_wrong_shape(line.words),
                _column_asked(line, asked) < 1,
            )

        lines = sorted((line for line in page.own_lines if can_answer(page, line)), key=doubt)
        for line in lines[: LINES_BY_RANK[rank]]:
            if reply := complete(page, line, asked):
                yield Option(page, rank, line, reply)

    @cached_property
    def _relevance(self) -> dict[Page, float]:
        known = {page: page.passage.relevance for page in self.pages if page.passage.relevance is not None}
        unread = [page for page in self.pages if page not in known]
        logits = reranker().score(self.query, [self._texts[page] for page in unread])
        return known | dict(zip(unread, logits, strict=True))

    @cached_property
    def _spans(self) -> dict[Page, _Span]:
        pages = self.pages[:PASSAGES_READ]
        parts = [[f"{page.passage.title}:", *(line.words for line in page.own_lines)] for page in pages]
        found = reader().read(self.query, [" ".join(part)[:MAX_READ_CHARACTERS] for part in parts])
        spans = {}
        for page, part, span in zip(pages, parts, found, strict=True):
            ends = zip([None, *page.own_lines], accumulate(len(text) + 1 for text in part), strict=True)
            line = next((line for line, end in ends if span.start < end), None)
            spans[page] = _Span(line, max(span.margin, _NO_SPAN))
        return spans

    @cached_property
    def _continues(self) -> dict[Page, float]:
        """How much of the last exchange was about each page."""
        earlier = key_terms(" ".join(text for text, _ in self.inquiry.context[:2]))
        if not earlier:
            return dict.fromkeys(self.pages, 0.0)
        return {
            page: share_covered(earlier, key_terms(f"{page.passage.title} {page.text}"))
            for page in self.pages
        }

    @cached_property
    def _rarity(self) -> dict[str, float]:
        """A term that few of the options hold is the one that tells them apart."""
        asked = self.asked.terms
        holding = Counter(term for option in self._options for term in asked - missing(asked, option.terms))
        return {term: math.log(1 + len(self._options) / count) for term, count in holding.items()}

    def _rare_covered(self, said: frozenset[str]) -> float:
        lacking = math.fsum(self._rarity[term] for term in missing(self._rarity.keys(), said))
        return 1 - lacking / (math.fsum(self._rarity.values()) or 1)

    @cached_property
    def _query_vector(self) -> "Floats":
        return embedder().embed_queries([self.query]).ravel()

    def _similarities(self, texts: Sequence[str]) -> list[float]:
        # The embedder's cosines all lie between 0.7 and 1, so they are stretched to weigh like the rest.
        cosines = embedder().embed_passages(texts) @ self._query_vector
        return [10 * (float(cosine) - 0.8) for cosine in cosines]

    def _lead_over_other_pages(self, chosen: Candidate) -> float:
        document = chosen.option.page.passage.document_id
        rivals = (logit for page, logit in self._relevance.items() if page.passage.document_id != document)
        # A page whose title is the question loses nothing to one that mentions it in passing.
        least = 0.0 if chosen.signals["is_overview"] else -1.0
        return max(least, min(3.0, chosen.signals["passage"] - max(rivals, default=_UNRELATED)))


def _column_asked(line: Line, asked: Asked) -> float:
    """How well a column of the row's table and the question name each other, as "Delivery time" does."""
    if line.kind is not Kind.ROW or not line.header:
        return 0.0
    columns = filter(None, map(key_terms, line.header.text.split("|")))
    wanted = asked.terms | asked.implied_terms
    covered = share_covered(asked.terms, terms_with_initials(line.words))
    return covered * max((share_covered(column, wanted) for column in columns), default=0.0)


def _unasked_condition(option: Option, wanted: frozenset[str]) -> float:
    """How far the reply is about a special case that the customer did not mention."""
    headings = (line for line in option.line.headings if is_condition(option.page, line))
    return max((1 - share_covered(key_terms(line.words), wanted) for line in headings), default=0.0)
