"""The job that makes a document searchable: read, chunk, embed.

Each step is stored under a lock on the document, and only if that revision is still the current one.
So a job can run twice, resume after a crash, or lose a race with a delete, and no harm is done.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from apps.common.database.connections import release_connection
from apps.common.errors import InvalidInput, TooLarge
from apps.inference.local import embedder
from apps.jobs.outbox import JobKind, Queue
from apps.sources.chunking import chunk
from apps.sources.models import Chunk, Document, Embedding
from apps.sources.postings import add_postings
from apps.sources.ranking import searchable_text
from apps.sources.readers import read_file
from apps.sources.spaces import active_space

# A long document goes back in the queue after this many chunks, so that others get a turn.
CHUNKS_PER_JOB = 96
MAX_TITLE_CHARACTERS = 500


def request_indexing(document: Document) -> None:
    INDEX_DOCUMENT.enqueue({"document_id": str(document.id), "revision": document.revision})


def index_document(document_id: str, revision: int) -> None:
    document = _unfinished(document_id, revision).defer("text").first()
    if document is None:
        return
    try:
        if not document.chunks.exists():
            _store_chunks(document)
    except (InvalidInput, TooLarge) as error:
        _fail(document_id, revision, str(error))
    else:
        _embed_next_chunks(document)


def _store_chunks(document: Document) -> None:
    current = _unfinished(document.id, document.revision).first()
    if current is None:
        return
    release_connection()
    if current.original:
        _read_original(current)
    pieces = chunk(current.text)
    if not pieces:
        raise InvalidInput("The document has no text to index.")
    with _lock(current) as is_current:
        if is_current and not current.chunks.exists():
            current.save(update_fields=["title", "text", "page_starts"])
            rows = (
                Chunk(document=current, **vars(piece) | {"headings": list(piece.headings)})
                for piece in pieces
            )
            stored = Chunk.objects.bulk_create(rows, batch_size=500)
            add_postings({row.id: searchable_text(current.title, row) for row in stored})
    document.title = current.title


def _read_original(document: Document) -> None:
    # Storage need not be a local disk, and readers work on a path.
    with NamedTemporaryFile() as copy, document.original.open("rb") as original:
        shutil.copyfileobj(original, copy)
        copy.flush()
        extracted = read_file(
            Path(copy.name),
            name=document.file_name,
            max_pages=settings.TENET_MAX_PAGES,
            seconds=settings.TENET_READ_SECONDS,
        )
    document.title = extracted.title[:MAX_TITLE_CHARACTERS]
    document.text = extracted.text
    document.page_starts = list(extracted.page_starts)


def _embed_next_chunks(document: Document) -> None:
    space = active_space()
    waiting = document.chunks.exclude(embeddings__space=space).order_by("start")
    batch = list(waiting[:CHUNKS_PER_JOB])
    release_connection()
    texts = [searchable_text(document.title, row) for row in batch]
    vectors = list(embedder(space.model).embed_passages(texts)) if batch else []
    with _lock(document) as is_current:
        if not is_current:
            return
        Embedding.objects.bulk_create(
            [
                Embedding(chunk=row, space=space, vector=vector)
                for row, vector in zip(batch, vectors, strict=True)
            ],
            ignore_conflicts=True,
        )
        rows = Document.objects.filter(id=document.id)
        if len(batch) == CHUNKS_PER_JOB:
            rows.update(status=Document.Status.PENDING, error="")
            request_indexing(document)
        else:
            rows.update(status=Document.Status.READY, error="")


def _unfinished(document_id: object, revision: int) -> QuerySet[Document]:
    """A failed document counts, so that its dead letter can be replayed."""
    return Document.objects.filter(id=str(document_id), revision=revision).exclude(
        status=Document.Status.READY
    )


@contextmanager
def _lock(document: Document) -> Iterator[bool]:
    with transaction.atomic():
        yield bool(_unfinished(document.id, document.revision).select_for_update().values("id"))


def _fail(document_id: str, revision: int, cause: str = "") -> None:
    cause = cause or "Indexing kept failing. Its dead letter has the cause and can be replayed."
    _unfinished(document_id, revision).update(status=Document.Status.FAILED, error=cause)


INDEX_DOCUMENT = JobKind("document.index", Queue.INDEXING, index_document, on_dead=_fail, max_attempts=5)
