"""Keeps a record of each stage of a turn, and the turn within its deadline."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.utils import timezone

from apps.common.telemetry import metrics, names
from apps.common.telemetry.spans import Interruption, note, span
from apps.conversations.models import Turn
from apps.conversations.surfaces import show_progress
from apps.conversations.telemetry import about_stage

# Models may not use the end of the turn's time, which the local answerer needs if they fail.
_SHARE_KEPT_BACK = 1 / 6


class OutOfTime(Exception):
    pass


class NoLongerWanted(Interruption):
    """A newer message or a member of staff has ended the turn."""


class Stages:
    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self.records: list[dict[str, Any]] = list(turn.stages)  # One that took an action has some.

    @contextmanager
    def run(self, name: str) -> Iterator[dict[str, Any]]:
        """The stage writes what it did into the record that it is given."""
        self.check_deadline()
        show_progress(self.turn.conversation, name)
        record: dict[str, Any] = {"stage": name}
        self.records.append(record)
        started = time.perf_counter()
        with span(f"stage {name}", {names.STAGE: name}):
            try:
                yield record
            finally:
                seconds = time.perf_counter() - started
                record["ms"] = round(seconds * 1000, 1)
                note(about_stage(record))
                metrics.STAGE_DURATION.record(seconds, {names.STAGE: name})

    def check_deadline(self) -> None:
        # Celery's thread pool enforces no time limits.
        if timezone.now() >= self.turn.deadline:
            raise OutOfTime

    def check_still_wanted(self) -> None:
        if not Turn.objects.filter(id=self.turn.id, result="").exists():
            raise NoLongerWanted

    def seconds_for_models(self) -> float:
        left = (self.turn.deadline - timezone.now()).total_seconds()
        return left - settings.TENET_TURN_SECONDS * _SHARE_KEPT_BACK
