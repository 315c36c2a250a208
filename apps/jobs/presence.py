"""Which queues have a living worker, and whether a scheduler makes its rounds."""

import threading
import uuid
from collections.abc import Collection
from contextlib import suppress

from redis import RedisError

from apps.common.broker import broker

_BEAT_SECONDS = 1
_SILENCE_SECONDS = 8
_SWEPT, _SWEPT_SECONDS = "scheduler.swept", 60

leaving = threading.Event()
"""Set once this worker has been asked to stop. It finishes its jobs, and takes no more."""


def has_worker(queue: str) -> bool:
    try:
        return bool(broker().zcount(_key(queue), _now() - _SILENCE_SECONDS, "+inf"))
    except RedisError:
        return False


def note_sweep() -> None:
    broker().set(_SWEPT, 1, ex=_SWEPT_SECONDS)


def was_swept_lately() -> bool:
    return bool(broker().exists(_SWEPT))


class Heartbeat(threading.Thread):
    def __init__(self, queues: Collection[str]) -> None:
        super().__init__(name="heartbeat", daemon=True)
        self._keys = [_key(queue) for queue in queues]
        self._worker = uuid.uuid4().hex
        self._stopping = threading.Event()

    def run(self) -> None:
        while not (self._stopping.is_set() or leaving.is_set()):
            with suppress(RedisError):  # Celery reports the outage, and the next beat tries again.
                now = _now()
                for key in self._keys:
                    broker().zadd(key, {self._worker: now})
                    broker().zremrangebyscore(key, "-inf", now - _SILENCE_SECONDS)
            self._stopping.wait(_BEAT_SECONDS)
        with suppress(RedisError):
            for key in self._keys:
                broker().zrem(key, self._worker)

    def stop(self) -> None:
        self._stopping.set()
        self.join(timeout=2)


def _now() -> int:
    """By Redis's clock, so machines need not agree on the time."""
    return broker().time()[0]


def _key(queue: str) -> str:
    return f"workers.{queue}"
