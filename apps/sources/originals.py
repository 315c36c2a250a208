"""The files that documents were read from, kept in Django's storage."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from django.conf import settings

from apps.sources.models import Document
from apps.sources.readers import read_file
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
        return read_file(
            path,
            name=document.file_name,
            max_pages=settings.TENET_MAX_PAGES,
            seconds=settings.TENET_READ_SECONDS,
        )
