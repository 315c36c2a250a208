"""Server-sent events from ordinary, blocking code."""

import json
import logging
import queue
import threading
from collections.abc import AsyncIterator, Callable, Generator
from contextlib import closing
from contextvars import copy_context
from typing import Any

from asgiref.sync import sync_to_async
from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection
from django.http import StreamingHttpResponse

from apps.common.database.connections import release_connection

logger = logging.getLogger(__name__)

_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}


def event(data: Any, name: str = "") -> bytes:
    line = data if isinstance(data, str) else json.dumps(data, cls=DjangoJSONEncoder)
    return (f"event: {name}\n" * bool(name) + f"data: {line}\n\n").encode()


class EventStream(StreamingHttpResponse):
    """Runs `events` on a thread of its own, in the request's tenant, and closes it if the client leaves.

    Under ASGI, Django would buffer a blocking generator whole. The first event is taken at once, so
    that an error before it is an ordinary error response.
    """

    def __init__(self, events: Generator[bytes, None, None]) -> None:
        self._events, self._ready = events, queue.SimpleQueue[bytes | None]()
        self._first = next(events)
        self._abandoned = threading.Event()
        self.on_end: Callable[[bytes | None], None] = lambda content: None
        """Gets all that was sent, or None if the stream broke or was abandoned."""
        super().__init__(self._relay(), content_type="text/event-stream", headers=_HEADERS)

    def start(self) -> "EventStream":
        release_connection()
        threading.Thread(target=copy_context().run, args=[self._produce], daemon=True).start()
        return self

    def _produce(self) -> None:
        sent, whole = [self._first], None
        try:
            with closing(self._events):
                for part in self._events:
                    if self._abandoned.is_set():
                        return
                    sent.append(part)
                    self._ready.put(part)
            whole = b"".join(sent)
        except StreamFailed as failure:
            self._ready.put(failure.last_event)
        except Exception:
            logger.exception("A stream failed")
        finally:
            try:
                self.on_end(whole)
            finally:
                self._ready.put(None)
                connection.close()

    async def _relay(self) -> AsyncIterator[bytes]:
        try:
            yield self._first
            while part := await sync_to_async(self._ready.get)():
                yield part
        finally:
            self._abandoned.set()


class StreamFailed(Exception):
    """Ends a stream that has begun, with one event that says why."""

    def __init__(self, last_event: bytes) -> None:
        self.last_event = last_event
