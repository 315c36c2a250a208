"""Adding, replacing and deleting documents."""

import hashlib
import uuid
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.validators import URLValidator
from django.db import transaction
from django.db.models import Q, QuerySet

from apps.common.database.connections import lock_until_commit
from apps.common.errors import InvalidInput, TooLarge
from apps.common.lookup import find
from apps.common.tenancy import current_tenant, tenant_key
from apps.common.validation import check_text, clean_scopes
from apps.jobs.outbox import JobKind, Queue
from apps.sources.indexing import MAX_TITLE_CHARACTERS, request_indexing
from apps.sources.models import Document
from apps.sources.postings import remove_chunks
from apps.sources.readers import check_supported
from apps.tenants import audit
from apps.tenants.access import SYSTEM, Actor, Permission, authorize

# Even in four-byte characters, this fits an entry of PostgreSQL's unique index.
MAX_EXTERNAL_ID_CHARACTERS = 600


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
        document = _put(external_id or name, digest.hexdigest(), content, url=url, scopes=scopes, actor=actor)
    finally:
        if document is None or document.original.name != stored:
            default_storage.delete(stored)
    return document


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
def change_document(document: Document, *, url: str, scopes: Iterable[str], actor: Actor) -> None:
    """Change where a document links to and who can see it. Neither needs new indexing."""
    authorize(actor, Permission.CHANGE_KNOWLEDGE)
    document = find(Document.objects.defer("text").select_for_update(), document.id)
    document.url, document.scopes = _clean_url(url), clean_scopes(scopes)
    document.save(update_fields=["url", "scopes", "updated_at"])
    audit.record("document.changed", document, actor=actor, scopes=document.scopes)


@transaction.atomic
def delete_document(document: Document, *, actor: Actor) -> None:
    authorize(actor, Permission.CHANGE_KNOWLEDGE)
    document = find(Document.objects.defer("text").select_for_update(), document.id)
    audit.record("document.deleted", document, actor=actor, external_id=document.external_id)
    _discard_content(document)
    document.delete()


def visible_documents(actor: Actor) -> QuerySet[Document]:
    scopes = authorize(actor, Permission.READ_KNOWLEDGE).scopes
    return Document.objects.all() if scopes is None else documents_within(scopes)


def documents_within(scopes: Iterable[str]) -> QuerySet[Document]:
    return Document.objects.filter(Q(scopes=[]) | Q(scopes__overlap=list(scopes)))


@transaction.atomic
def _put(
    external_id: str, digest: str, content: dict[str, str], *, url: str, scopes: Iterable[str], actor: Actor
) -> Document:
    check_text(external_id, "external id", limit=MAX_EXTERNAL_ID_CHARACTERS)
    lock_until_commit(tenant_key("document", external_id))
    existing = Document.objects.select_for_update().filter(external_id=external_id).first()
    document = existing or Document(external_id=external_id)
    document.url, document.scopes = _clean_url(url), clean_scopes(scopes)
    if document.digest != digest or document.status == Document.Status.FAILED:
        if existing:
            _discard_content(existing)
        for name, value in content.items():
            setattr(document, name, value)
        document.digest, document.page_starts = digest, []
        document.status, document.error = Document.Status.PENDING, ""
        document.revision += 1
        request_indexing(document)
    document.save()
    action = "document.replaced" if existing else "document.added"
    audit.record(action, document, actor=actor, external_id=external_id, scopes=document.scopes)
    return document


def _discard_content(document: Document) -> None:
    remove_chunks(document)
    if document.original:
        DELETE_ORIGINAL.enqueue({"name": document.original.name})


def _clean_url(url: str) -> str:
    url = check_text(url, "link", limit=2000, required=False).strip()
    if url:
        try:
            URLValidator(schemes=["http", "https"])(url)
        except ValidationError:
            raise InvalidInput(f"The link {url[:100]!r} is not an http or https address.") from None
    return url


def _delete_original(name: str) -> None:
    default_storage.delete(name)


DELETE_ORIGINAL = JobKind("document.delete_original", Queue.INDEXING, _delete_original)
