"""Answers with whole sentences of the sources, or abstains. It writes no words of its own.

`page` reads a passage as lines, `replies` completes a line into a reply, `signals` describes each reply
in numbers, and `weights` chooses one and says how likely it is to be right. Those rest on English models, so
`other_languages` does the choosing for the rest.
"""

from collections.abc import Sequence

from apps.conversations.answerer.drafting import Abstention, Answer, Excerpt, write_draft
from apps.conversations.answerer.listed import listed_answer
from apps.conversations.answerer.other_languages import WEIGHTS, best_match
from apps.conversations.answerer.signals import Option, Reading
from apps.conversations.answerer.weights import shipped_weights
from apps.sources.languages import ENGLISH, language_asked_in
from apps.sources.values import Passage, Utterance

__all__ = ["Abstention", "Answer", "Excerpt", "draft_answer"]


def draft_answer(
    question: str,
    history: Sequence[Utterance],
    passages: Sequence[Passage],
    *,
    embedder: str = "",
    threshold: float | None = None,
) -> Answer | Abstention:
    """`passages` are in order, best first. `embedder` names the tenant's local model, if it has one.

    `threshold` replaces the default confidence to answer at.
    """
    if listed := listed_answer(question, passages):
        return write_draft(*listed, 1.0)
    language = language_asked_in(question, passages)
    passages = [passage for passage in passages if (passage.language or ENGLISH) == language]
    if language == ENGLISH:
        weights, found = shipped_weights(), _best_in_english(question, history, passages)
    else:
        weights, found = WEIGHTS, best_match(question, history, passages, embedder)
    if found is None:
        return Abstention(0.0)
    option, confidence = found
    if confidence < (weights.threshold if threshold is None else threshold):
        return Abstention(confidence)
    return write_draft(option.page, option.reply, confidence)


def _best_in_english(
    question: str, history: Sequence[Utterance], passages: Sequence[Passage]
) -> tuple[Option, float] | None:
    weights = shipped_weights()
    reading = Reading(question, history, passages)
    if not reading.candidates:
        return None
    best = reading.best(weights)
    if reading.answers_only_the_topic(best):
        return None
    return best.option, weights.confidence(reading.gate_signals(best))
