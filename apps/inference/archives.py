"""The files of old traces: gzipped JSON Lines, oldest first, each file named after its first trace.

Storage cannot replace a file in one step. So a spare of the new content is saved first and deleted last, and
wherever a crash comes, one of the two files is whole.
"""

import gzip
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Unavailable
from apps.common.tenancy import current_tenant, tenant_key

Row = dict[str, Any]
FILES_AT_ONCE = 20
_MAIN, _SPARE = ".jsonl.gz", ".spare.gz"
_NAME = re.compile(r"(\d{4}-\d\d-\d\d-[0-9a-f-]{36})(\.(?:jsonl|spare)\.gz)")
_GZIP = 16 + zlib.MAX_WBITS


@dataclass(frozen=True)
class Archive:
    stem: str
    endings: tuple[str, ...]
    """Of the files that it has, the main one first."""
    last_day: date
    """None of its traces is later, since a later file begins on that day."""

    @property
    def first_day(self) -> date:
        return _day_of(self.stem)

    def rows(self) -> list[Row]:
        return self._read()[0]

    def rewrite(self, change: Callable[[list[Row]], list[Row]]) -> int:
        """Stores what `change` makes of its rows, if that differs, and gives how many were dropped."""
        rows, whole = self._read()
        kept = change(rows)
        main, spare = _path(self.stem, _MAIN), _path(self.stem, _SPARE)
        is_stale = kept != rows or whole != _MAIN
        if is_stale and kept:
            content = _packed(kept)
            if whole != _SPARE:
                _replace(spare, content)
            _replace(main, content)
        elif is_stale:
            default_storage.delete(main)
        if is_stale or _SPARE in self.endings:
            default_storage.delete(spare)
        return len(rows) - len(kept)

    def _read(self) -> tuple[list[Row], str | None]:
        """With the ending of the whole file that gave them. With none, the table still held the rest."""
        parts = []
        for ending in self.endings:
            rows, is_whole = _unpacked(_path(self.stem, ending))
            if is_whole:
                return rows, ending
            parts.append(rows)
        return parts[0], None


@contextmanager
def archives_held() -> Iterator[None]:
    """A transaction in which nobody else moves a trace into the tenant's archives, or rewrites one."""
    with transaction.atomic():
        lock_until_commit(tenant_key("trace archives"))
        yield


def list_archives() -> list[Archive]:
    """Oldest first. Call it, and use what it gives, inside `archives_held`."""
    try:
        _, names = default_storage.listdir(_folder())
    except FileNotFoundError:
        return []
    endings = defaultdict(list)
    for found in filter(None, map(_NAME.fullmatch, sorted(names))):
        endings[found[1]].append(found[2])
    next_day = dict(pairwise(sorted({*map(_day_of, endings), date.max})))
    return [Archive(stem, tuple(its), next_day[_day_of(stem)]) for stem, its in endings.items()]


def write_archive(rows: Sequence[Any]) -> None:
    """A run after a crash comes to the same name, and replaces the file that it left."""
    _replace(_path(f"{rows[0]['created_at']:%Y-%m-%d}-{rows[0]['id']}", _MAIN), _packed(rows))


def _packed(rows: Sequence[Any]) -> bytes:
    lines = "".join(json.dumps(row, cls=DjangoJSONEncoder) + "\n" for row in rows)
    return gzip.compress(lines.encode(), compresslevel=6)


def _unpacked(name: str) -> tuple[list[Row], bool]:
    """A file that a crash cut short gives the lines that it has, and False."""
    unpacking = zlib.decompressobj(_GZIP)
    with default_storage.open(name) as file:
        try:
            *lines, _ = unpacking.decompress(file.read()).split(b"\n")
            return [json.loads(line) for line in lines], unpacking.eof
        except (zlib.error, ValueError):
            raise Unavailable(f"The trace archive {name} is damaged. Restore it, or delete it.") from None


def _replace(name: str, content: bytes) -> None:
    default_storage.delete(name)
    default_storage.save(name, ContentFile(content))


def _day_of(stem: str) -> date:
    return date.fromisoformat(stem[:10])


def _folder() -> str:
    return f"{current_tenant().schema_name}/traces"


def _path(stem: str, ending: str) -> str:
    return f"{_folder()}/{stem}{ending}"
