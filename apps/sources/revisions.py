"""The steps that changes to a document share. Call them in a transaction, with its row locked."""

from django.core.files.storage import default_storage

from apps.jobs.outbox import JobKind, Queue
from apps.sources.chunks import remove_chunks
from apps.sources.enrichment.jobs import request_enrichment
from apps.sources.indexing import request_indexing
from apps.sources.models import Document
from apps.sources.spaces import embedding
from apps.tenants.backup_lock import between_backups


def start_revision(document: Document, *, failure: str = "") -> None:
    """From here on the old words are not used. The caller saves the row."""
    document.revision += 1
    document.status = Document.Status.FAILED if failure else Document.Status.PENDING
    document.error, document.enriched = failure, False
    if failure:
        remove_chunks(document)
    else:
        request_indexing(document)


def set_access(document: Document, scopes: list[str] | None, enabled: bool | None) -> None:
    wanted = {"scopes": scopes, "enabled": enabled}
    changes = {name: value for name, value in wanted.items() if value not in (None, getattr(document, name))}
    for each in [document, *locked_members(document)] if changes else ():
        for name, value in changes.items():
            setattr(each, name, value)
        each.save(update_fields=[*changes, "updated_at"])
        embedding.access_changed(each)
    if changes.get("enabled"):
        request_enrichment()


def remove(document: Document) -> None:
    # Every document is locked before the keyword index is, as indexing does it.
    for each in [*locked_members(document), document]:
        remove_chunks(each)
        discard_original(each)
        each.delete()


def locked_members(archive: Document) -> list[Document]:
    return list(archive.members.defer("text").order_by("id").select_for_update())


def discard_original(document: Document) -> None:
    if document.original:
        DELETE_ORIGINAL.enqueue({"name": document.original.name})


def _delete_original(name: str) -> None:
    with between_backups():
        default_storage.delete(name)


DELETE_ORIGINAL = JobKind("document.delete_original", Queue.INDEXING, _delete_original)
