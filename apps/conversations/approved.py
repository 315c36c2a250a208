"""Gives staff's approved answers precedence in a turn."""

from collections.abc import Sequence

from apps.common.database.connections import release_connection
from apps.conversations.answerer.drafting import write_draft
from apps.conversations.answerer.page import Page
from apps.conversations.decisions import SendAnswer
from apps.conversations.generation.shelf import source_of
from apps.conversations.questions import Inquiry
from apps.conversations.records import verdict_record
from apps.conversations.same_question import Known, find_same_question
from apps.conversations.stages import Stages
from apps.sources.approved import answers_sharing_words, as_passage, is_approved
from apps.sources.inquiry import inquire
from apps.sources.structure import Kind
from apps.sources.values import Passage
from apps.verification.verifier import Verified, verify_draft

# How far behind the best passage, in the cross-encoder's logits, an approved one still goes first.
_HEAD_START = 2.0
_CONTENDERS = 5


def approved_reply(inquiry: Inquiry, stages: Stages) -> SendAnswer | None:
    """The whole approved answer to this very question, if there is one. No model rewords it."""
    asked = inquire(inquiry.text, inquiry.history)
    candidates = {
        Known(each.question, each.answer): each
        for each in reversed(answers_sharing_words([asked.question, asked.in_context], inquiry.scopes))
    }
    if not candidates:
        return None
    with stages.run("approved") as record:
        release_connection()
        known = find_same_question(asked.question, list(reversed(candidates)), in_context=asked.in_context)
        passage = known and as_passage(candidates[known])
        record["answer_id"] = str(candidates[known].id) if known else None
    if not passage:
        return None
    page = Page(passage)
    written = write_draft(page, [line for line in page.lines if line.kind is not Kind.TABLE_HEADER], 1.0)
    with stages.run("verify") as record:
        verdict = verify_draft(written.draft, [*map(source_of, written.excerpts)], question=inquiry.text)
        record.update(verdict_record(verdict.report, written.excerpts))
    return SendAnswer(verdict, written.excerpts) if isinstance(verdict, Verified) else None


def approved_first(passages: Sequence[Passage]) -> list[Passage]:
    """For a related question, an approved answer that is about as relevant as the best passage leads."""
    best = passages[0].relevance if passages else None

    def leads(passage: Passage) -> bool:
        is_close = best is None or (passage.relevance is not None and passage.relevance > best - _HEAD_START)
        return is_close and is_approved(passage.external_id)

    return [*sorted(passages[:_CONTENDERS], key=leads, reverse=True), *passages[_CONTENDERS:]]
