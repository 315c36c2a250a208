"""Answers that staff have written, which take precedence over the other sources."""

import uuid
from collections.abc import Collection, Iterable, Sequence

from django.db import transaction
from django.db.models import QuerySet

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict, Forbidden
from apps.common.lookup import find
from apps.common.tenancy import tenant_key
from apps.common.validation import check_text
from apps.common.words import fold, terms
from apps.sources.documents import ANSWER_PREFIX, usable_documents, visible_documents
from apps.sources.indexing import MAX_TITLE_CHARACTERS, store_content
from apps.sources.models import ApprovedAnswer, Document
from apps.sources.revisions import remove, set_access, start_revision
from apps.sources.values import Extracted, Passage, Piece
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize

MAX_ANSWER_CHARACTERS = 4_000
_CANDIDATES = 4

Status = ApprovedAnswer.Status


@transaction.atomic
def write_answer(
    question: str,
    answer: str,
    *,
    scopes: Iterable[str] = (),
    conversation_id: uuid.UUID | None = None,
    actor: Actor,
) -> ApprovedAnswer:
    """One from a conversation may hold a customer's details, so it is not used until it is reviewed."""
    held = authorize(actor, Permission.WRITE_ANSWERS).narrow_to(scopes)
    written = ApprovedAnswer(
        conversation_id=conversation_id, status=Status.DRAFT if conversation_id else Status.APPROVED
    )
    written.document = Document.objects.create(
        external_id=f"{ANSWER_PREFIX}{written.id}", scopes=list(held), enabled=not conversation_id
    )
    _store(written, question, answer)
    audit.record("answer.written", written, label=str(written.id), actor=actor, status=written.status)
    return written


@transaction.atomic
def change_answer(
    written: ApprovedAnswer,
    *,
    question: str | None = None,
    answer: str | None = None,
    scopes: Iterable[str] | None = None,
    approve: bool = False,
    actor: Actor,
) -> ApprovedAnswer:
    written = _locked(written, actor)
    if approve:
        written.status = Status.APPROVED
    held = None if scopes is None else _new_scopes(written, scopes, actor)
    set_access(written.document, held, written.status == Status.APPROVED)
    _store(
        written,
        written.question if question is None else question,
        written.answer if answer is None else answer,
    )
    action = "answer.approved" if approve else "answer.changed"
    audit.record(action, written, label=str(written.id), actor=actor, scopes=written.scopes)
    return written


@transaction.atomic
def delete_answer(written: ApprovedAnswer, *, actor: Actor) -> None:
    written = _locked(written, actor)
    audit.record("answer.deleted", written, label=str(written.id), actor=actor)
    remove(written.document)


def visible_answers(actor: Actor) -> QuerySet[ApprovedAnswer]:
    """A draft is seen only by those who could read all of its conversation."""
    held = authorize(actor, Permission.READ_KNOWLEDGE).scopes
    visible = ApprovedAnswer.objects.filter(document__in=visible_documents(actor)).select_related("document")
    if held is None:
        return visible
    return visible.filter(status=Status.APPROVED) | visible.filter(document__scopes__contained_by=list(held))


def answers_sharing_words(wordings: Sequence[str], scopes: Collection[str]) -> list[ApprovedAnswer]:
    """The few whose questions are nearest in words. Of equals, one with scopes comes first."""
    asked = {term for wording in wordings for term in question_terms(wording)}
    usable = ApprovedAnswer.objects.filter(document__in=usable_documents(scopes), terms__overlap=list(asked))
    overlap = {
        key: (len(asked.intersection(held)) / len(asked.union(held)), bool(audience))
        for key, held, audience in usable.values_list("id", "terms", "document__scopes")
    }
    nearest = sorted(overlap, key=overlap.__getitem__, reverse=True)[:_CANDIDATES]
    found = usable.select_related("document").in_bulk(nearest) if nearest else {}
    return [found[key] for key in nearest if key in found]


def as_passage(written: ApprovedAnswer) -> Passage | None:
    """All of it. None if it has changed since it was read."""
    document = written.document
    first = document.chunks.filter(document__revision=document.revision).values_list("id", flat=True).first()
    if first is None:
        return None
    whole = Piece(0, len(document.text), document.text, ())
    return Passage(first, str(document.id), document.external_id, document.title, "", whole)


def is_approved(external_id: str) -> bool:
    return external_id.startswith(ANSWER_PREFIX)


def question_terms(question: str) -> list[str]:
    """A question such as "Who are you?" has no term, so it stands for itself."""
    return sorted(set(terms(question))) or [" ".join(fold(question).split()).rstrip("?!. ")[:100]]


def _locked(written: ApprovedAnswer, actor: Actor) -> ApprovedAnswer:
    authorize(actor, Permission.WRITE_ANSWERS)
    return find(visible_answers(actor).select_for_update(), written.id)


def _new_scopes(written: ApprovedAnswer, scopes: Iterable[str], actor: Actor) -> list[str]:
    grant = authorize(actor, Permission.WRITE_ANSWERS)
    if sorted(wanted := set(scopes)) == written.scopes:
        return written.scopes
    if grant.scopes is not None and written.scopes and not (wanted and wanted <= set(written.scopes)):
        raise Forbidden("Only an admin can show an answer to more people than it was written for.")
    return list(grant.narrow_to(wanted))


def _store(written: ApprovedAnswer, question: str, answer: str) -> None:
    """It is chunked here, not by its job, so that the next turn has it however long the queue is."""
    question = " ".join(check_text(question, "question", limit=MAX_TITLE_CHARACTERS).split())
    answer = check_text(answer, "answer", limit=MAX_ANSWER_CHARACTERS).strip()
    written.terms = question_terms(question)
    if written.status == Status.APPROVED:
        _check_is_only_answer(written, question)
    written.save()
    document = written.document
    if (question, answer) != (document.title, document.text):
        start_revision(document)
        document.save()
        store_content(document, Extracted(question, answer))


def _check_is_only_answer(written: ApprovedAnswer, question: str) -> None:
    lock_until_commit(tenant_key("approved answers"))
    others = ApprovedAnswer.objects.filter(status=Status.APPROVED, document__scopes=written.scopes)
    if rival := others.filter(document__title__iexact=question).exclude(id=written.id).first():
        raise Conflict(f"This question already has an approved answer ({rival.id}). Change that one instead.")
