"""The files of old traces: gzipped JSON Lines, oldest first, each file named after its first trace.

Storage cannot replace a file in one step. So a rewritten file is saved under the next revision's name before
the old one is deleted, and where a crash left both, the earlier is the whole one.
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
_NAME = re.compile(r"(?P<stem>\d{4}-\d\d-\d\d-[0-9a-f-]{36})(?:\.(?P<revision>[1-9]\d*))?\.jsonl\.gz")
_GZIP = 16 + zlib.MAX_WBITS


@dataclass(frozen=True)
class Archive:
    stem: str
    revisions: tuple[int, ...]
    last_day: date
    """None of its traces is later, since a later file begins on that day."""

    @property
    def first_day(self) -> date:
        return _day_of(self.stem)

    def rows(self) -> list[Row]:
        return self._read()[0]

    def rewrite(self, change: Callable[[list[Row]], list[Row]]) -> int:
        """Stores what `change` makes of its rows, if that differs, and gives how many were dropped."""
        rows, is_whole = self._read()
        kept = change(rows)
        current, *left_by_a_crash = self.revisions
        for revision in left_by_a_crash:
            default_storage.delete(_path(self.stem, revision))
        if kept != rows or not is_whole:
            if kept:
                _save(_path(self.stem, current + 1), kept)
            default_storage.delete(_path(self.stem, current))
        return len(rows) - len(kept)

    def _read(self) -> tuple[list[Row], bool]:
        """A file that a crash cut short gives the lines that it has. The table still held its traces."""
        name, unpacking = _path(self.stem, self.revisions[0]), zlib.decompressobj(_GZIP)
        with default_storage.open(name) as file:
            try:
                *lines, _ = unpacking.decompress(file.read()).split(b"\n")
                return [json.loads(line) for line in lines], unpacking.eof
            except (zlib.error, ValueError):
                raise Unavailable(f"The trace archive {name} is damaged. Restore it, or delete it.") from None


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
    revisions = defaultdict(list)
    for found in filter(None, map(_NAME.fullmatch, names)):
        revisions[found["stem"]].append(int(found["revision"] or 0))
    days = sorted({*map(_day_of, revisions), date.max})
    next_day = dict(pairwise(days))
    return [
        Archive(stem, tuple(sorted(revisions[stem])), next_day[_day_of(stem)]) for stem in sorted(revisions)
    ]


def write_archive(rows: Sequence[Any]) -> None:
    """A run after a crash comes to the same name, and replaces the file that it left."""
    name = _path(f"{rows[0]['created_at']:%Y-%m-%d}-{rows[0]['id']}", 0)
    default_storage.delete(name)
    _save(name, rows)


def _save(name: str, rows: Sequence[Any]) -> None:
    lines = "".join(json.dumps(row, cls=DjangoJSONEncoder) + "\n" for row in rows)
    default_storage.save(name, ContentFile(gzip.compress(lines.encode(), compresslevel=6)))


def _day_of(stem: str) -> date:
    return date.fromisoformat(stem[:10])


def _folder() -> str:
    return f"{current_tenant().schema_name}/traces"


def _path(stem: str, revision: int) -> str:
    return f"{_folder()}/{stem}{f'.{revision}' if revision else ''}.jsonl.gz"
