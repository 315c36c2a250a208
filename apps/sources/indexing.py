"""The job that makes a document searchable: read, chunk, embed.

Each step is stored under a lock on the document, and only if that revision is still the current one.
So a job can run twice, resume after a crash, or lose a race with a delete, and no harm is done.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from apps.common.database.connections import release_connection
from apps.common.errors import InvalidInput, TooLarge
from apps.jobs.outbox import JobKind, Queue
from apps.sources.chunking import chunk
from apps.sources.chunks import remove_chunks, replace_chunks
from apps.sources.enrichment.jobs import request_enrichment
from apps.sources.languages import detect_language
from apps.sources.links import compile_links
from apps.sources.models import Document
from apps.sources.originals import read_original
from apps.sources.spaces import embedding
from apps.sources.values import Extracted

MAX_TITLE_CHARACTERS = 500

UNPACKERS: dict[str, Callable[[Document], None]] = {}
"""By file ending, what turns an archive into documents of their own. It may run twice."""


def request_indexing(document: Document) -> None:
    INDEX_DOCUMENT.enqueue({"document_id": str(document.id), "revision": document.revision})


def index_document(document_id: str, revision: int) -> None:
    document = _unfinished(document_id, revision).defer("text").first()
    if document is None:
        return None
    try:
        if unpack := UNPACKERS.get(document.suffix):
            return unpack(document)
        if document.chunked_revision != revision:
            _read_and_chunk(document)
    except (InvalidInput, TooLarge) as error:
        return _refuse(document, str(error))
    embedding.embed_next_chunks(document)
    with lock_revision(document) as is_current:
        if is_current:
            _finish_or_go_on(document)
    return None


@contextmanager
def lock_revision(document: Document) -> Iterator[bool]:
    """A transaction, and whether this revision of the document still wants indexing."""
    with transaction.atomic():
        yield bool(_unfinished(document.id, document.revision).select_for_update().values("id"))


def store_content(document: Document, extracted: Extracted) -> None:
    pieces = chunk(extracted.text, words=settings.TENET_CHUNK_WORDS, entry_starts=extracted.entry_starts)
    if not pieces:
        raise InvalidInput("The document has no text to index.")
    document.title, document.text = extracted.title[:MAX_TITLE_CHARACTERS], extracted.text
    document.page_starts, document.language = list(extracted.page_starts), detect_language(extracted.text)
    with lock_revision(document) as is_current:
        rows = Document.objects.filter(id=document.id).exclude(chunked_revision=document.revision)
        if is_current and rows.update(chunked_revision=document.revision):
            document.save(update_fields=["title", "text", "page_starts", "language"])
            compile_links(document)
            replace_chunks(document, pieces)


def _read_and_chunk(document: Document) -> None:
    if document.original:
        release_connection()
        store_content(document, read_original(document))
    elif text := _unfinished(document.id, document.revision).values_list("text", flat=True).first():
        store_content(document, Extracted(document.title, text))


def _finish_or_go_on(document: Document) -> None:
    rows = Document.objects.filter(id=document.id)
    if embedding.is_embedded(document):
        rows.update(status=Document.Status.READY, error="")
        request_enrichment()
    else:
        rows.update(status=Document.Status.PENDING, error="")
        request_indexing(document)


def _unfinished(document_id: object, revision: int) -> QuerySet[Document]:
    """A failed document counts, so that its dead letter can be replayed."""
    return Document.objects.filter(id=str(document_id), revision=revision).exclude(
        status=Document.Status.READY
    )


def _refuse(document: Document, cause: str) -> None:
    with lock_revision(document) as is_current:
        if is_current:
            remove_chunks(document)
            _fail(str(document.id), document.revision, cause)


def _fail(document_id: str, revision: int, cause: str = "") -> None:
    cause = cause or "Indexing kept failing. Its dead letter has the cause and can be replayed."
    _unfinished(document_id, revision).update(status=Document.Status.FAILED, error=cause)


INDEX_DOCUMENT = JobKind("document.index", Queue.INDEXING, index_document, on_dead=_fail, max_attempts=5)
