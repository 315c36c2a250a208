"""Many turns at once on a slow provider, with idle widget sockets open. Then the memory that it all took."""

import asyncio
import json
import re
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack

import httpx
from django.db import connection
from websockets.asyncio.client import ClientConnection, connect

from eval.benchmarks.bench import Bench, Running, ask, provider, route_to, tenet_up
from eval.benchmarks.rows import Row, timed
from tenet.bootstrap import application

_SECONDS_A_CALL = 2
_MEMORY_TARGET = 2_000
# The entailer loads on its first use, which takes a claim that is near its source but no copy of it.
_PARAPHRASE = {
    "answer": "You have 30 days to send a bike back.",
    "sources": ["A bike can be returned within 30 days."],
}


def measure(bench: Bench) -> Iterator[Row]:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with application():
        tenant = bench.help_centre()
        with provider(seconds=_SECONDS_A_CALL) as url, tenet_up(url) as tenet:
            api = tenet.client(tenant)
            api.post("/verify", json=_PARAPHRASE).raise_for_status()
            route_to(url, "answer", api)
            try:
                ask(api, bench.questions[0])
                yield _memory("Memory of all processes and services (PSS), models loaded", tenet)
                with ThreadPoolExecutor(1) as apart:
                    yield from apart.submit(asyncio.run, _with_sockets(bench, tenet, api)).result()
            finally:
                api.delete("/routes/answer")


async def _with_sockets(bench: Bench, tenet: Running, api: httpx.Client) -> list[Row]:
    [widget] = re.findall('data-widget="(.+?)"', api.get("/surfaces").json()["items"][0]["script_tag"])
    address, count = f"{tenet.url.replace('http', 'ws')}/ws/widget/{widget}", bench.sized(2_000)
    async with AsyncExitStack() as held:
        sockets = []
        for number in range(count):  # Each has an address of its own, as visitors do.
            visitor = {"X-Forwarded-For": f"198.18.{number // 250}.{number % 250}"}
            sockets.append(
                await held.enter_async_context(connect(address, additional_headers=visitor, proxy=None))
            )
            await _is_alive(sockets[-1])
        rows = await asyncio.to_thread(_turns_at_once, bench, api)
        rows.append(_memory("The same after those turns, with the sockets open", tenet))
        alive = sum([await _is_alive(each) for each in sockets])
        await asyncio.gather(*(each.close() for each in sockets))
    return [
        *rows,
        Row("Sockets that still answer", f"{alive:,} of {count:,}", target="All", is_met=alive == count),
    ]


async def _is_alive(socket: ClientConnection) -> bool:
    await socket.send(json.dumps({"type": "sync"}))
    while (kind := json.loads(await socket.recv())["type"]) == "changed":
        pass
    return bool(kind == "update")


def _turns_at_once(bench: Bench, api: httpx.Client) -> list[Row]:
    most_connections = 0
    with ThreadPoolExecutor(len(bench.questions)) as threads:
        asked = [threads.submit(ask, api, case) for case in bench.questions]
        while not all(each.done() for each in asked):
            most_connections = max(most_connections, _connections())
            time.sleep(0.25)
    replies = [each.result() for each in asked]
    failed = sum(not _went_well(reply, api) for reply in replies)
    slowest = timed(max(reply.elapsed.total_seconds() for reply in replies))
    measure = f"{len(replies)} turns at once, at {_SECONDS_A_CALL} s a call"
    return [
        Row(measure, f"{failed} failed; the slowest took {slowest}", target="None fails", is_met=not failed),
        Row(
            "Database connections meanwhile",
            str(most_connections),
            target="At most 50",
            is_met=most_connections <= 50,
        ),
    ]


def _went_well(reply: httpx.Response, api: httpx.Client) -> bool:
    """A turn that gave up on the provider failed, even if the local answerer then answered."""
    if not reply.is_success or reply.json()["reason"] in ("timeout", "error"):
        return False
    return not any(
        step["error"] for step in api.get(f"/turns/{reply.json()['id']}/explanation").json()["steps"]
    )


def _connections() -> int:
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
        [[count]] = cursor.fetchall()
    connection.close()
    return int(count)


def _memory(measure: str, tenet: Running) -> Row:
    megabytes = sum(process.memory_full_info().pss for process in tenet.processes()) / 10**6
    return Row(measure, f"{megabytes:,.0f} MB", target="At most 2 GB", is_met=megabytes <= _MEMORY_TARGET)
