"""Work that hangs holds only its own share of a worker."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.db.models import Q

from apps.jobs.models import Job
from apps.jobs.outbox import JobKind, Queue
from apps.jobs.runner import run_next
from apps.jobs.shares import SHARES, Share
from tests.world import eventually


@pytest.fixture
def hang(monkeypatch):
    """Promises turns that never end, and runs some of them."""
    monkeypatch.setitem(SHARES, Queue.TURNS, Share(in_all=3, for_a_tenant=2))
    release, started = threading.Event(), []
    kind = JobKind("test.hang", Queue.TURNS, lambda: started.append(1) or release.wait(120))

    def work():
        try:
            run_next("turns")
        finally:
            connection.close()

    def start(world, *, promised, running):
        with world.enter(), transaction.atomic():
            for _ in range(promised):
                kind.enqueue({})
        expected = len(started) + running
        for _ in range(running):
            threads.submit(work)
        eventually(lambda: len(started) == expected)

    with ThreadPoolExecutor(3) as threads:
        yield start
        release.set()


def run_one(world, queue):
    done = []
    with world.enter(), transaction.atomic():
        JobKind(f"test.{queue}", queue, lambda: done.append(True)).enqueue({})
    run_next(queue)
    return bool(done)


def test_one_tenants_hung_turns_leave_room_for_anothers_and_for_sends(acme, neighbour, hang):
    hang(acme, promised=5, running=2)
    assert not run_next("turns")
    assert run_one(neighbour, Queue.TURNS)

    hang(neighbour, promised=1, running=1)
    assert not run_one(neighbour, Queue.TURNS)
    assert run_one(acme, Queue.SENDS)


def test_a_job_that_loses_the_race_for_a_place_goes_back_untried(acme, hang, monkeypatch):
    hang(acme, promised=3, running=2)
    monkeypatch.setattr(SHARES[Queue.TURNS], "room_for", Q)

    run_next("turns")

    assert Job.objects.get(lease=None).attempts == 0
