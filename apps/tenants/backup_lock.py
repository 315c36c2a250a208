"""A snapshot holds rows still, but not tables or files. This lock does, during a backup or a restore."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db import Error, connection, transaction

from apps.jobs.outbox import Postponed

_NAME = ["backup"]
_ASK_AGAIN_SECONDS = 20


@contextmanager
def holding_still(report: Callable[[str], None]) -> Iterator[None]:
    """It lasts over several transactions, so the connection must not be released inside it."""
    if not _ask("SELECT pg_try_advisory_lock(hashtextextended(%s, 0))"):
        report("Waiting for another backup, restore or migration to finish")
        _ask("SELECT pg_advisory_lock(hashtextextended(%s, 0))")
    try:
        yield
    finally:
        with suppress(Error):  # A lost connection has lost its lock too.
            _ask("SELECT pg_advisory_unlock(hashtextextended(%s, 0))")


def wait_for_backups() -> None:
    """None starts until this transaction ends."""
    _ask("SELECT pg_advisory_xact_lock_shared(hashtextextended(%s, 0))")


@contextmanager
def between_backups() -> Iterator[None]:
    """For a job that deletes files, which a running backup may still have to copy."""
    with transaction.atomic():
        if not _ask("SELECT pg_try_advisory_xact_lock_shared(hashtextextended(%s, 0))"):
            raise Postponed(_ASK_AGAIN_SECONDS)
        yield


def _ask(statement: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(statement, _NAME)
        return bool(cursor.fetchone()[0])
