"""Adding, replacing and deleting documents."""

import hashlib
import uuid
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, F, Q, QuerySet

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict, InvalidInput, TooLarge
from apps.common.lookup import find
from apps.common.tenancy import current_tenant, tenant_key
from apps.common.validation import check_text, clean_scopes
from apps.sources.indexing import MAX_TITLE_CHARACTERS, UNPACKERS
from apps.sources.links import clean_url
from apps.sources.models import Chunk, Document, Source
from apps.sources.readers import check_supported
from apps.sources.revisions import discard_original, locked_members, remove, set_access, start_revision
from apps.tenants import audit
from apps.tenants.access import SYSTEM, Actor, Permission, authorize

# Even in four-byte characters, this fits an entry of PostgreSQL's unique index.
MAX_EXTERNAL_ID_CHARACTERS = 600
ANSWER_PREFIX = "approved-answer:"


def put_text(
    external_id: str,
    title: str,
    text: str,
    *,
    url: str = "",
    scopes: Iterable[str] = (),
    actor: Actor = SYSTEM,
) -> Document:
    """Add a document, or replace the one with this `external_id`. The text is kept exactly."""
    authorize(actor, Permission.CHANGE_KNOWLEDGE)
    check_text(text, "text", limit=settings.TENET_MAX_JSON_BYTES)
    title = check_text(title, "title", limit=MAX_TITLE_CHARACTERS, required=False).strip()
    digest = hashlib.sha256(f"{title}\0{text}".encode()).hexdigest()
    content = {"title": title, "text": text, "original": "", "file_name": ""}
    return _put(external_id, digest, content, url=url, scopes=scopes, actor=actor)


def put_file(
    file: "File[Any]",
    *,
    external_id: str = "",
    url: str = "",
    scopes: Iterable[str] = (),
    source: Source | None = None,
    archive: Document | None = None,
    actor: Actor = SYSTEM,
) -> Document:
    """Keep a file and queue it to be read. Its name is its `external_id` unless one is given."""
    authorize(actor, Permission.CHANGE_KNOWLEDGE)
    name = check_file(file)
    digest = hashlib.sha256(f"{name}\0".encode())
    for block in file.chunks():
        digest.update(block)
    stored = default_storage.save(f"{current_tenant().schema_name}/documents/{uuid.uuid4().hex}", file)
    content = {"title": name, "text": "", "original": stored, "file_name": name}
    document = None
    try:
        document = _put(
            external_id or name,
            digest.hexdigest(),
            content,
            url=url,
            scopes=scopes,
            source=source,
            archive=archive,
            actor=actor,
        )
    finally:
        if document is None or document.original.name != stored:
            default_storage.delete(stored)
    return document


@transaction.atomic
def put_failure(
    external_id: str,
    name: str,
    cause: str,
    *,
    url: str = "",
    scopes: Iterable[str] = (),
    source: Source | None = None,
    archive: Document | None = None,
    actor: Actor = SYSTEM,
) -> Document:
    """Show a file of a batch as failed, when it was refused before it could be kept."""
    authorize(actor, Permission.CHANGE_KNOWLEDGE)
    name = name[-255:]
    content = {"title": name, "text": "", "original": "", "file_name": name}
    return _put(
        external_id,
        "",
        content,
        url=url,
        scopes=scopes,
        source=source,
        archive=archive,
        actor=actor,
        cause=cause,
    )


def check_file(file: "File[Any]") -> str:
    """Refuse at once what can be told without reading the file. Returns its name."""
    name = check_text(PurePosixPath(file.name or "").name, "file name", limit=255)
    check_supported(name)
    check_file_size(name, file.size)
    return name


def check_file_size(name: str, size: int) -> None:
    if size == 0:
        raise InvalidInput(f"The file {name!r} is empty.")
    if size > settings.TENET_MAX_UPLOAD_BYTES:
        raise TooLarge(
            f"The file {name!r} is larger than the limit of {settings.TENET_MAX_UPLOAD_BYTES:,} bytes."
        )


@transaction.atomic
def change_document(
    document: Document,
    *,
    url: str | None = None,
    scopes: Iterable[str] | None = None,
    enabled: bool | None = None,
    actor: Actor,
) -> Document:
    """Change where a document links to and who can see it. An archive's files follow it."""
    document = _locked(document, actor)
    if hasattr(document, "approved_answer"):
        raise Conflict("This document is an approved answer. Change the answer instead.")
    if url is not None:
        document.url = clean_url(url)
    set_access(document, None if scopes is None else clean_scopes(scopes), enabled)
    document.save(update_fields=["url", "updated_at"])
    audit.record("document.changed", document, actor=actor, scopes=document.scopes, enabled=document.enabled)
    return document


@transaction.atomic
def reindex_document(document: Document, *, actor: Actor) -> Document:
    """Read it again: after a failure, or to apply new settings. What has not changed is not embedded anew."""
    document = _locked(document, actor)
    if not document.digest:
        raise Conflict(f"The file was never kept, so add it again. {document.error}")
    start_revision(document)
    document.save(update_fields=["status", "error", "revision", "enriched", "updated_at"])
    audit.record("document.reindexed", document, actor=actor)
    return document


def retry_failed(*, actor: Actor) -> list[Document]:
    authorize(actor, Permission.CHANGE_KNOWLEDGE)
    failed = listed_documents(actor).filter(status=Document.Status.FAILED).exclude(digest="")
    return [reindex_document(document, actor=actor) for document in failed]


@transaction.atomic
def delete_document(document: Document, *, actor: Actor) -> None:
    document = _locked(document, actor)
    audit.record("document.deleted", document, actor=actor, external_id=document.external_id)
    remove(document)


def visible_documents(actor: Actor) -> QuerySet[Document]:
    scopes = authorize(actor, Permission.READ_KNOWLEDGE).scopes
    return Document.objects.all() if scopes is None else documents_within(scopes)


def listed_documents(actor: Actor) -> QuerySet[Document]:
    """Approved answers are documents too, but have a list of their own."""
    return visible_documents(actor).filter(approved_answer=None).defer("text")


def count_by_status(documents: QuerySet[Document]) -> dict[str, int]:
    return documents.aggregate(
        **{status: Count("id", filter=Q(status=status)) for status in Document.Status.values}
    )


def current_chunks(document: Document) -> QuerySet[Chunk]:
    return document.chunks.filter(document__chunked_revision=F("document__revision")).order_by("start")


def usable_documents(scopes: Iterable[str]) -> QuerySet[Document]:
    """Those whose chunks a reply may quote."""
    return documents_within(scopes).filter(enabled=True, chunked_revision=F("revision"))


def documents_within(scopes: Iterable[str]) -> QuerySet[Document]:
    return Document.objects.filter(Q(scopes=[]) | Q(scopes__overlap=list(scopes)))


@transaction.atomic
def _put(
    external_id: str,
    digest: str,
    content: dict[str, str],
    *,
    url: str,
    scopes: Iterable[str],
    source: Source | None = None,
    archive: Document | None = None,
    actor: Actor,
    cause: str = "",
) -> Document:
    check_text(external_id, "external id", limit=MAX_EXTERNAL_ID_CHARACTERS)
    if external_id.startswith(ANSWER_PREFIX):
        raise InvalidInput(f"External ids that start with {ANSWER_PREFIX!r} are kept for approved answers.")
    lock_until_commit(tenant_key("document", external_id))
    existing = Document.objects.select_for_update().filter(external_id=external_id).first()
    document = existing or Document(external_id=external_id, enabled=archive.enabled if archive else True)
    document.url, document.source, document.archive = clean_url(url), source, archive
    if existing:
        set_access(document, clean_scopes(scopes), None)
    else:
        document.scopes = clean_scopes(scopes)
    if cause or document.digest != digest or document.status == Document.Status.FAILED:
        discard_original(document)
        for name, value in content.items():
            setattr(document, name, value)
        document.digest, document.page_starts, document.summary, document.topics = digest, [], "", []
        start_revision(document, failure=cause)
    document.save()
    if cause or document.suffix not in UNPACKERS:
        for member in locked_members(document):
            delete_document(member, actor=actor)
    action = "document.replaced" if existing else "document.added"
    audit.record(action, document, actor=actor, external_id=external_id, scopes=document.scopes)
    return document


def _locked(document: Document, actor: Actor) -> Document:
    authorize(actor, Permission.CHANGE_KNOWLEDGE)
    return find(Document.objects.defer("text").select_for_update(), document.id)
