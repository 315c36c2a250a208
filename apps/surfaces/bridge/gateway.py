"""Holds the long-lived connections. Any number of gateways may run, and each bot is in exactly one."""

import asyncio
import json
import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import Error

from apps.common import loops
from apps.common.database.connections import release_connection
from apps.common.errors import InvalidInput
from apps.common.json_input import check_depth
from apps.common.lookup import find
from apps.common.loops import off_the_loop
from apps.common.outbound import outward_only
from apps.common.tenancy import enter_tenant
from apps.jobs import standing
from apps.jobs.models import StandingJob
from apps.jobs.outbox import Postponed
from apps.surfaces.bridge import health
from apps.surfaces.bridge.adapter import Adapter
from apps.surfaces.bridge.failures import Throttled
from apps.surfaces.bridge.receiving import store_events
from apps.surfaces.bridge.registry import adapter_for
from apps.surfaces.bridge.values import Event
from apps.surfaces.models import Surface

logger = logging.getLogger(__name__)

TICK_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 300  # Discord resets the token of a bot that connects 1,000 times in a day.
_CLOSING_SECONDS = 3


@contextmanager
def running_gateway(*, on_round: Callable[[], None] = lambda: None) -> Iterator[None]:
    """In a thread of its own. Leaving the block closes the connections, and frees them for other gateways."""
    stopping = threading.Event()
    thread = threading.Thread(
        target=lambda: loops.run(_serve(stopping, on_round)), name="gateway", daemon=True
    )
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(_CLOSING_SECONDS + 2 * TICK_SECONDS)


async def _serve(stopping: threading.Event, on_round: Callable[[], None]) -> None:
    holder, renewed_at = uuid.uuid4(), time.monotonic()
    running: dict[tuple[int, int], asyncio.Task[None]] = {}
    # Apart from the loop's threads, which a tenant's slow name server could fill.
    with ThreadPoolExecutor(4) as own_threads:
        while not stopping.is_set():
            try:
                asking = asyncio.wrap_future(own_threads.submit(_hold, holder, [id_ for id_, _ in running]))
                held = await asyncio.wait_for(asking, standing.SAFE_SECONDS)
                renewed_at = time.monotonic()
            except Exception as error:
                logger.warning("The gateway cannot renew its leases: %r", error)
                if time.monotonic() - renewed_at >= standing.SAFE_SECONDS:  # Another is about to take them.
                    await _close([running.pop(key) for key in list(running)])
            else:
                await _close([running.pop(key) for key in list(running) if key not in held])
                for key in held.keys() - running.keys():
                    running[key] = asyncio.create_task(_keep_connected(held[key]))
            on_round()
            await asyncio.wrap_future(own_threads.submit(stopping.wait, TICK_SECONDS))
    if running:
        await _close(list(running.values()))
        with suppress(Error):
            await off_the_loop(standing.release, holder)


def _hold(holder: uuid.UUID, running: list[int]) -> dict[tuple[int, int], StandingJob]:
    try:
        return {(job.id, job.revision): job for job in standing.hold(holder, running=running)}
    finally:
        release_connection()


async def _close(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.wait(tasks, timeout=_CLOSING_SECONDS)


@dataclass
class _Inbox:
    surface: Surface

    async def put(self, event: Event) -> None:
        try:
            check_depth(json.dumps(event.payload), max_depth=settings.TENET_MAX_JSON_DEPTH)
        except InvalidInput as error:  # Ending the connection would only bring the same event again.
            logger.warning("An event of surface %s was passed over: %s", self.surface.id, error)
        else:
            await off_the_loop(store_events, self.surface, [event])

    async def ready(self) -> None:
        await off_the_loop(health.note_problem, self.surface, "")


async def _keep_connected(job: StandingJob) -> None:
    wait = 0.0
    with enter_tenant(job.tenant):
        while True:
            started = time.monotonic()
            asked_for = await _listen(job.subject)
            if (task := asyncio.current_task()) and task.cancelling():  # The SDK swallowed it.
                return
            was_steady = time.monotonic() - started > LONGEST_WAIT_SECONDS
            wait = 1 if was_steady else min(max(2 * wait, 1), LONGEST_WAIT_SECONDS)
            await asyncio.sleep(max(wait, asked_for))


async def _listen(surface_id: uuid.UUID) -> float:
    """Returns the seconds that the platform or its limits ask to wait."""
    adapter = None
    try:
        adapter = await off_the_loop(lambda: adapter_for(find(Surface.objects.all(), surface_id)))
        await off_the_loop(_read_ahead, adapter)
        with outward_only():
            await adapter.listen(_Inbox(adapter.surface))
    except (Postponed, Throttled) as asked:
        return asked.seconds
    except Exception as error:
        cause = adapter.explain(error) if adapter else type(error).__name__
        logger.warning("The connection of surface %s ended: %s", surface_id, cause)
        with suppress(Error):
            await off_the_loop(health.note_problem, Surface(id=surface_id), cause)
    return 0


def _read_ahead(adapter: Adapter[Any]) -> None:
    """The event loop may not query."""
    for name in adapter.secrets:
        adapter.secret(name)
    adapter.health = health.health_of(adapter.surface)
