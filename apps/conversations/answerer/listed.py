"""A question that the sources list word for word, as an FAQ does, is answered by what stands under it."""

from collections.abc import Sequence

from apps.common.words import folded_words
from apps.conversations.answerer.page import Line, Page
from apps.conversations.answerer.replies import whole_section
from apps.sources.inquiry import inquire, leans_on_history
from apps.sources.structure import Kind
from apps.sources.values import Passage

_PASSAGES = 5


def listed_answer(question: str, passages: Sequence[Passage]) -> tuple[Page, tuple[Line, ...]] | None:
    """None if it is listed more than once, as for two products, since the customer has not said which."""
    question = inquire(question).question
    if leans_on_history(question):
        return None
    wanted = folded_words(question)
    pages = [
        Page(passage) for passage in passages[:_PASSAGES] if wanted[0] in folded_words(passage.piece.text)
    ]
    listed = [
        (page, line)
        for page in pages
        for line in page.own_lines
        if line.kind is Kind.HEADING and line.asks and folded_words(line.words) == wanted
    ]
    if len(listed) != 1:
        return None
    [(page, heading)] = listed
    reply = whole_section(page, heading)
    return (page, reply) if reply else None
