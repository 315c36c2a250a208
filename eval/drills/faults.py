"""Each fault waits until the work that it aims at is under way, strikes, and says how much it caught.

The block of a fault lasts until new messages are answered again.
"""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import httpx

from apps.common.broker import broker
from apps.common.tenancy import enter_tenant
from apps.jobs.models import Job, Queue
from apps.sources.indexing import INDEX_DOCUMENT
from apps.sources.models import Chunk, Document
from apps.tenants.models import Tenant
from eval.drills.corpus import long_document
from eval.drills.outside import Gate, Provider
from eval.drills.records import Strike
from eval.drills.stack import INDEXING_WORKER, POSTGRESQL, REDIS, TURN_WORKER, WEB, Stack, paused
from eval.drills.traffic import Traffic
from eval.drills.waiting import wait_until
from tenet.bootstrap import close_database

REST = "REST"
STORE_SCOPE = "store"  # No customer has it, so the long document slows no turn.


@dataclass(frozen=True)
class Scene:
    stack: Stack
    tenant: Tenant
    api: httpx.Client
    provider: Provider
    send_gate: Gate
    traffic: Traffic
    outage_seconds: float
    sections: int
    documents: list[str] = field(default_factory=list)


@contextmanager
def kill_mid_indexing(scene: Scene) -> Iterator[Strike]:
    worker = scene.stack.child(INDEXING_WORKER)
    body = {"external_id": "parts", "title": "Parts", "text": long_document(scene.sections)}
    added = scene.api.post("/documents", json=body | {"scopes": [STORE_SCOPE]}).raise_for_status().json()
    scene.documents.append(added["id"])
    with enter_tenant(scene.tenant):
        chunks = Chunk.objects.filter(document=added["id"])
        wait_until(chunks.exists, every=0.02)
        worker.kill()
        at = time.monotonic()
        is_leased = Job.objects.filter(kind=INDEX_DOCUMENT.name, lease__isnull=False).exists()
        unembedded = chunks.filter(embeddings=None).count() if is_leased else 0
    close_database()
    strike = Strike("Kill a worker mid-indexing", at, unembedded, "chunks being embedded", mended_at=None)

    def is_ready() -> bool:
        with suppress(httpx.HTTPError):
            document = scene.api.get(f"/documents/{added['id']}").raise_for_status().json()
            return bool(document["status"] == Document.Status.READY)
        return False

    def watch() -> None:
        if wait_until(is_ready, every=0.5):
            strike.mended_at = time.monotonic()

    threading.Thread(target=watch, daemon=True).start()
    yield strike


@contextmanager
def kill_mid_turn(scene: Scene) -> Iterator[Strike]:
    yield _kill_worker_at(scene.provider.gate, scene, "Kill a worker mid-turn", "model calls unanswered")


@contextmanager
def kill_mid_send(scene: Scene) -> Iterator[Strike]:
    yield _kill_worker_at(scene.send_gate, scene, "Kill a worker mid-send", "sends taken but unacknowledged")


def _kill_worker_at(gate: Gate, scene: Scene, name: str, what: str) -> Strike:
    worker = scene.stack.child(TURN_WORKER)
    with gate.closed() as held:
        wait_until(lambda: held)
        worker.kill()
        now = time.monotonic()
        return Strike(name, now, len(held), what, forgets_until=now)


@contextmanager
def kill_web(scene: Scene) -> Iterator[Strike]:
    web = scene.stack.child(WEB)
    with scene.provider.gate.closed() as held:

        def waiting() -> int:
            unanswered = (each for each in scene.traffic.exchanges if each.replied_at is None)
            return sum(each.surface == REST and each.text in held for each in unanswered)

        wait_until(waiting)
        web.kill()
        strike = Strike("Kill the web process", time.monotonic(), waiting(), "REST requests waiting")
    yield strike


@contextmanager
def flush_redis(scene: Scene) -> Iterator[Strike]:
    with _wake_ups_waiting(scene) as count:
        broker().flushall()
        strike = Strike("Flush Redis", time.monotonic(), count, "wake-ups for turns")
    yield strike


@contextmanager
def restart_redis(scene: Scene) -> Iterator[Strike]:
    name = f"Kill Redis, for {scene.outage_seconds:g} s"
    with paused(scene.stack.supervisor):
        with _wake_ups_waiting(scene) as count:
            scene.stack.child(REDIS).kill()
            strike = Strike(name, time.monotonic(), count, "wake-ups for turns")
        time.sleep(scene.outage_seconds)
    yield strike


@contextmanager
def _wake_ups_waiting(scene: Scene) -> Iterator[int]:
    """A worker that keeps up leaves nothing in Redis to lose."""
    with paused(scene.stack.child(TURN_WORKER)):
        wait_until(lambda: broker().llen(Queue.TURNS))
        yield broker().llen(Queue.TURNS)


@contextmanager
def restart_postgresql(scene: Scene) -> Iterator[Strike]:
    with paused(scene.stack.supervisor):
        with scene.provider.gate.closed() as held:
            wait_until(lambda: held)
            # It ends with no checkpoint, and must replay its log.
            scene.stack.child(POSTGRESQL).send_signal(signal.SIGQUIT)
            name = f"Crash PostgreSQL, for {scene.outage_seconds:g} s"
            strike = Strike(name, time.monotonic(), len(held), "model calls unsettled")
        time.sleep(scene.outage_seconds)
    strike.forgets_until = time.monotonic()
    yield strike


@contextmanager
def hang_provider(scene: Scene) -> Iterator[Strike]:
    """It stays hung until every surface has had an answer without it."""
    with scene.provider.gate.closed() as held:
        strike = Strike("Hang the provider", time.monotonic(), 0, "model calls unanswered")
        yield strike
        strike.caught = len(held)


FAULTS = (
    kill_mid_indexing,
    kill_mid_turn,
    kill_mid_send,
    kill_web,
    restart_postgresql,
    flush_redis,
    restart_redis,
    hang_provider,
)
