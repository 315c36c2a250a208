"""Keeps a record of each stage of a turn, and the turn within its deadline."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.utils import timezone

from apps.conversations.models import Turn
from apps.conversations.surfaces import show_progress


class OutOfTime(Exception):
    pass


class Stages:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self.records: list[dict[str, Any]] = []

    @contextmanager
    def run(self, name: str) -> Iterator[dict[str, Any]]:
        """The stage writes what it did into the record that it is given."""
        self.check_deadline()
        show_progress(self._turn.conversation, name)
        record: dict[str, Any] = {"stage": name}
        self.records.append(record)
        started = time.perf_counter()
        try:
            yield record
        finally:
            record["ms"] = round((time.perf_counter() - started) * 1000, 1)

    def check_deadline(self) -> None:
        # Celery's thread pool enforces no time limits.
        if timezone.now() >= self._turn.deadline:
            raise OutOfTime
