"""Chooses a reply outside English, by the question's own words and, if there is one, a multilingual model.

With less to go on than in English it asks for more: nearly all that the question names must be in the reply.
The weights were set by hand, on the first batch of `python -m eval languages`.
"""

import math
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

import regex

from apps.common.words import fold
from apps.conversations.answerer.asked import Asked
from apps.conversations.answerer.page import Page
from apps.conversations.answerer.replies import can_answer, complete_unread
from apps.conversations.answerer.signals import Option
from apps.conversations.answerer.weights import Signals, Weights
from apps.inference.local import embedder
from apps.inference.local.catalogue import MULTILINGUAL_EMBEDDER
from apps.sources.analysis import Keyword, index_terms, keywords
from apps.sources.inquiry import inquire
from apps.sources.structure import Kind
from apps.sources.values import Passage, Utterance

PASSAGES_READ = 6
REPLIES_COMPARED = 8

# The model gives many a right reply a low cosine, so only a high one counts towards confidence.
CLOSE_IN_MEANING = 0.5

WEIGHTS = Weights(
    choice={
        "covered": 3.0,
        "covered_in_line": 0.7,
        "heading_asked": 0.7,
        "topic": 1.5,
        "rank": -0.3,
        "wrong_shape": -1.5,
        "similarity": 4.0,
    },
    gate={
        "bias": -5.5,
        "covered": 8.0,
        "closeness": 7.0,
        "wrong_shape": -4.0,
        "code_absent": -8.0,
        "off_topic": -4.0,
        "ambiguous": -2.0,
    },
    threshold=0.65,
)
_ABOUT_AS_GOOD = 0.35

_PRICE = (
    r"\p{Sc}|\d ?(?:eur|usd|chf|руб|zł|kr|tl|[円元원])|kostenlos|kostenfrei|gratis|gratuit|offert|бесплатн"
    r"|無料|免[费費运運]|무료"
)
_FIGURE = (
    r"\d|[一二两兩三四五六七八九十半][个個か]?[天日周週月年小次]"
    r"|\b(?:zwei|drei|vier|funf|sechs|zehn|dos|tres|cuatro|cinco|seis|diez"
    r"|deux|trois|quatre|cinq|six|dix|due|tre|dois|duas|twee|drie|дв[ае]|двух|три|трех|пят[ьи])\b"
    r"|\b(?:tag|woche|monat|jahr|dia|semana|mes\b|ano|jour|semaine|mois|an\b|день|недел|месяц|год)"
)
# What a question asks for, and what an answer to it looks like. Both are matched against folded text.
_SHAPES = {
    r"\b(?:kost(?:et|en)?|teuer|preis|cuestan?|precio|coutent|coute|prix|costa(?:no)?|custam?"
    r"|стоит|стоят|цена)\b|いくら|多少[钱錢]|얼마(?:인|예|입)": _PRICE,
    r"\b(?:wie (?:viele?|lange?|oft|hoch|schwer)|cuant[oa]s?|combien|quant[oaie]s?|hoeveel|hoe lang|сколько"
    r"|как (?:долго|часто))\b"
    r"|何[日時回年]|ど[のれ][くぐ]らい|多[久少长長]|[几幾]|얼마나|몇": f"{_FIGURE}|{_PRICE}",
}


@dataclass(frozen=True)
class _Question:
    words: Sequence[Keyword]
    topic: Sequence[Keyword]
    """The words of the earlier question that a follow-up leans on."""
    shape: str


@dataclass(frozen=True)
class _Match:
    option: Option
    signals: Signals


def best_match(
    question: str, history: Sequence[Utterance], passages: Sequence[Passage], model: str
) -> tuple[Option, float] | None:
    """The likeliest reply from passages of one language, and the confidence in it."""
    inquiry, language = inquire(question, history), passages[0].language
    folded = fold(inquiry.question)
    shape = next((shape for sign, shape in _SHAPES.items() if regex.search(sign, folded)), "")
    words = _subject(inquiry.question, language)
    topic = inquiry.topic
    if not words:
        # "What does it cost?" can only be about what was asked before.
        topic = next((said.text for said in reversed(history) if said.role == "user"), "")
    asked = _Question(words or _subject(topic, language), _subject(topic, language), shape)
    options = _options(passages, Asked.of(inquiry.question, topic)) if asked.words else []
    matches = [_Match(option, _signals(option, asked, language)) for option in options]
    if not matches:
        return None
    if model == MULTILINGUAL_EMBEDDER.name:
        matches = _with_meaning(f"{topic} {inquiry.question}".strip(), _best_first(matches))
    best, *rest = _best_first(matches)
    of_the_choice = {
        "bias": 1.0,
        "closeness": max(0.0, best.signals["similarity"] - CLOSE_IN_MEANING),
        "ambiguous": float(any(_is_rival(best, other) for other in rest)),
    }
    return best.option, WEIGHTS.confidence({**best.signals, **of_the_choice})


def _subject(text: str, language: str) -> list[Keyword]:
    return list({word.identity: word for word in keywords(text, [language]) if not word.frames}.values())


def _options(passages: Sequence[Passage], asked: Asked) -> list[Option]:
    return [
        Option(page, rank, line, reply)
        for rank, page in enumerate(map(Page, passages[:PASSAGES_READ]))
        for line in page.own_lines
        if can_answer(page, line) and (reply := complete_unread(page, line, asked))
    ]


def _signals(option: Option, asked: _Question, language: str) -> Signals:
    said = frozenset(index_terms(option.reply_text, language))
    line = option.line
    heading = line.headings[-1].words if line.headings else option.page.passage.title
    asked_terms = {term for word in asked.words for term in word.matches}
    body = fold(" ".join(part.words for part in option.reply if part.kind is not Kind.HEADING))
    topic = _share(asked.topic, said)
    return {
        "covered": _share(asked.words, said),
        "covered_in_line": _share(asked.words, frozenset(index_terms(line.words, language))),
        "heading_asked": _share(_subject(heading, language), asked_terms),
        "similarity": 0.0,
        "topic": topic,
        "off_topic": float(bool(asked.topic) and not topic),
        "rank": math.log1p(option.rank),
        "wrong_shape": float(not regex.search(asked.shape, body)),
        "code_absent": float(any(_is_code(word) and not word.found_in(said) for word in asked.words)),
    }


def _is_code(word: Keyword) -> bool:
    return len(word.text) > 2 and any(map(str.isdigit, word.text))


def _share(words: Sequence[Keyword], said: Set[str]) -> float:
    return sum(word.weight * word.found_in(said) for word in words) / (
        sum(word.weight for word in words) or 1
    )


def _best_first(matches: Sequence[_Match]) -> list[_Match]:
    """One for each different reply."""
    best: dict[tuple[str, tuple[int, ...]], _Match] = {}
    for match in sorted(matches, key=lambda match: -WEIGHTS.merit(match.signals)):
        place = (match.option.page.passage.document_id, tuple(line.start for line in match.option.reply))
        best.setdefault(place, match)
    return list(best.values())


def _with_meaning(question: str, matches: Sequence[_Match]) -> list[_Match]:
    matches, model = matches[:REPLIES_COMPARED], embedder(MULTILINGUAL_EMBEDDER.name)
    texts = [text for match in matches for text in (match.option.line_text, match.option.reply_text)]
    cosines = (model.embed_passages(texts) @ model.embed_queries([question])[0]).reshape(-1, 2).max(axis=1)
    return [
        replace(match, signals={**match.signals, "similarity": float(cosine)})
        for match, cosine in zip(matches, cosines, strict=True)
    ]


def _is_rival(best: _Match, other: _Match) -> bool:
    """Whether another section fits the question about as well."""
    is_elsewhere = other.option.headings != best.option.headings
    return is_elsewhere and WEIGHTS.merit(best.signals) - WEIGHTS.merit(other.signals) < _ABOUT_AS_GOOD
