"""Answers with whole sentences of the sources, or abstains. It writes no words of its own.

`page` reads a passage as lines, `replies` completes a line into a reply, `signals` describes each reply
in numbers, and `weights` chooses one and says how likely it is to be right.
"""

from collections.abc import Sequence

from apps.conversations.answerer.drafting import Abstention, Answer, Excerpt, write_draft
from apps.conversations.answerer.signals import Reading
from apps.conversations.answerer.weights import shipped_weights
from apps.sources.values import Passage, Utterance

__all__ = ["Abstention", "Answer", "Excerpt", "draft_answer"]


def draft_answer(
    question: str,
    history: Sequence[Utterance],
    passages: Sequence[Passage],
    *,
    threshold: float | None = None,
) -> Answer | Abstention:
    """`passages` are in order, best first. `threshold` replaces the default confidence to answer at."""
    weights = shipped_weights()
    reading = Reading(question, history, passages)
    if not reading.candidates:
        return Abstention(0.0)
    best = reading.best(weights)
    if reading.answers_only_the_topic(best):
        return Abstention(0.0)
    confidence = weights.confidence(reading.gate_signals(best))
    if confidence < (weights.threshold if threshold is None else threshold):
        return Abstention(confidence)
    return write_draft(best.option.page, best.option.reply, confidence)
