"""The files that documents were read from, kept in Django's storage."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.conf import settings

from apps.sources.models import Document
from apps.sources.readers import Limits, read_file
from apps.sources.values import Extracted


@contextmanager
def local_copy(document: Document) -> Iterator[Path]:
    """Storage need not be a local disk, and readers work on a path."""
    with NamedTemporaryFile() as copy, document.original.open("rb") as original:
        shutil.copyfileobj(original, copy)
        copy.flush()
        yield Path(copy.name)


def read_original(document: Document) -> Extracted:
    with local_copy(document) as path:
        return read_file(path, name=document.file_name, limits=reading_limits())


def reading_limits() -> Limits:
    return Limits(
        pages=settings.TENET_MAX_PAGES,
        characters=settings.TENET_MAX_TEXT_CHARACTERS,
        unpacked_bytes=settings.TENET_MAX_UNPACKED_BYTES,
        archive_files=settings.TENET_MAX_ARCHIVE_FILES,
        file_bytes=settings.TENET_MAX_UPLOAD_BYTES,
        json_depth=settings.TENET_MAX_JSON_DEPTH,
        seconds=settings.TENET_READ_SECONDS,
        megabytes=settings.TENET_READ_MEGABYTES,
    )
