"""A tenant's files are all in one folder of Django's storage, named after its schema."""

from collections.abc import Iterator
from contextlib import suppress

from django.core.files.storage import default_storage


def files_in(folder: str) -> Iterator[str]:
    folders, files = _listing(folder)
    for name in sorted(files):
        yield f"{folder}/{name}"
    for name in sorted(folders):
        yield from files_in(f"{folder}/{name}")


def delete_folder(folder: str) -> None:
    folders, files = _listing(folder)
    for name in folders:
        delete_folder(f"{folder}/{name}")
    for name in files:
        default_storage.delete(f"{folder}/{name}")
    default_storage.delete(folder)


def _listing(folder: str) -> tuple[list[str], list[str]]:
    with suppress(FileNotFoundError):
        return default_storage.listdir(folder)
    return [], []
