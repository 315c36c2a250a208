"""Invariant 2: a promise is a row."""

import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import kombu
import pytest
from django.db import connection, transaction
from django.utils import timezone

from apps.common.broker import broker
from apps.common.errors import Unavailable
from apps.common.tenancy import current_tenant
from apps.jobs import leases
from apps.jobs.celery import app, broker_url
from apps.jobs.models import Job
from apps.jobs.outbox import GiveUp, JobKind, Postponed, Queue, hasten
from apps.jobs.runner import backoff, drain, run_next, sweep
from tests.world import eventually


def promise(kind, ordering_key="", **payload):
    with transaction.atomic():
        return kind.enqueue(payload, ordering_key=ordering_key)


def make_due():
    Job.objects.update(due_at=timezone.now() - timedelta(seconds=1))


def kill_holder():
    Job.objects.update(leased_until=timezone.now() - timedelta(seconds=1))


@pytest.fixture
def done():
    return []


@pytest.fixture
def note(done):
    return JobKind("test.note", Queue.SENDS, lambda what: done.append((current_tenant().slug, what)))


@pytest.fixture
def failing(done):
    def fail():
        if "mended" not in done:
            raise Unavailable("The platform is down.")

    return JobKind("test.fail", Queue.SENDS, fail, on_dead=lambda: done.append("dead"), max_attempts=3)


def test_work_is_stored_and_woken_only_with_its_change(in_acme, note, done):
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        note.enqueue({"what": "undone"})
        raise ZeroDivisionError
    assert (Job.objects.count(), broker().llen("sends")) == (0, 0)

    with transaction.atomic():
        note.enqueue({"what": "kept"})
        assert broker().llen("sends") == 0
    assert broker().llen("sends") == 1
    drain()
    assert done == [("acme", "kept")]
    assert not Job.objects.exists()


def test_a_job_needs_a_transaction(in_acme, note):
    with pytest.raises(RuntimeError):
        note.enqueue({"what": "loose"})


def test_the_sweep_finds_what_redis_lost(in_acme, note):
    promise(note, what="lost")
    broker().delete("sends")
    sweep()
    assert [broker().llen(queue) for queue in Queue.values] == [0, 1, 0]


def test_a_failure_waits_longer_each_time_then_becomes_a_dead_letter(in_acme, failing, done):
    promise(failing)
    for attempt in (1, 2):
        assert run_next("sends")
        job = Job.objects.get()
        assert (job.attempts, job.dead_at, job.lease) == (attempt, None, None)
        assert job.due_at > job.created_at + timedelta(seconds=0.7)
        make_due()
    drain()
    assert done == ["dead"]
    assert not run_next("sends")
    assert backoff(1) < backoff(3) < backoff(6) < backoff(50) <= timedelta(minutes=5)

    [letter] = in_acme.api.get("/dead-letters").json()["items"]
    assert letter["error"] == "The platform is down."
    done.append("mended")
    assert in_acme.api.post(f"/dead-letters/{letter['id']}/replay").status_code == 204
    drain()
    assert not Job.objects.exists()


def test_a_killed_workers_job_runs_again_once_its_lease_ends(in_acme, note, done):
    promise(note, what="orphan")
    lost = leases.claim("sends")
    assert not run_next("sends")
    kill_holder()
    taken = leases.claim("sends")
    assert not leases.still_held(lost).exists() and leases.still_held(taken).exists()
    kill_holder()
    drain()
    assert done == [("acme", "orphan")]


def test_a_job_that_kills_every_worker_is_given_up(in_acme, failing, done):
    promise(failing)
    for _ in range(failing.max_attempts):
        leases.claim("sends")
        kill_holder()
    drain()
    assert "worker stopped" in Job.objects.get(dead_at__isnull=False).error
    assert done == ["dead"]


def test_a_living_worker_keeps_its_lease(in_acme, note, monkeypatch):
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=0.2))
    promise(note, what="slow")
    job = leases.claim("sends")
    first = Job.objects.get().leased_until
    with leases.renewing(job):
        assert eventually(lambda: Job.objects.get().leased_until > first)


def test_an_ordering_key_holds_later_jobs_back(in_acme, failing, note, done):
    promise(failing, "chat")
    promise(note, "chat", what="second")
    promise(note, "another chat", what="unrelated")
    drain()
    assert done == [("acme", "unrelated")]
    done.append("mended")
    make_due()
    drain()
    assert done[-1] == ("acme", "second")


def test_a_tenants_backlog_does_not_hold_up_another(acme, neighbour, note, done):
    for world, count in ((acme, 10), (neighbour, 1)):
        with world.enter():
            for number in range(count):
                promise(note, what=number)
    drain()
    assert ("neighbour", 0) in done[:2]
    assert [what for slug, what in done if slug == "acme"] == list(range(10))


def test_racing_workers_run_each_job_once(in_acme, note, done):
    for number in range(40):
        promise(note, what=number)
    start = threading.Barrier(4)

    def work(_):
        start.wait()
        drain("sends")
        connection.close()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))
    assert sorted(what for _, what in done) == list(range(40))


def test_celery_takes_json_only():
    assert (app.conf.task_serializer, list(app.conf.accept_content)) == ("json", ["json"])


def test_a_postponed_job_keeps_its_place_and_its_attempts(in_acme, note, done):
    def wait():
        if "room" not in done:
            raise Postponed(600)

    promise(JobKind("test.wait", Queue.SENDS, wait, max_attempts=1), "one.first")
    promise(note, "one.first", what="behind")
    promise(note, "two", what="apart")
    for _ in range(3):
        make_due()
        drain()
    assert done == [("acme", "apart")]

    done.append("room")
    hasten(Queue.SENDS, "two")
    assert not run_next("sends")
    hasten(Queue.SENDS, "one")
    drain()
    assert done[-1] == ("acme", "behind") and not Job.objects.exists()


def test_a_job_that_is_hastened_as_it_asks_to_wait_does_not_wait(in_acme, done):
    def wait_once():
        done.append("ran")
        if len(done) == 1:
            hasten(Queue.SENDS, "key")
            raise Postponed(600)

    promise(JobKind("test.wait_once", Queue.SENDS, wait_once), "key")
    drain()
    assert done == ["ran", "ran"]


def test_a_handler_can_give_up_at_once(in_acme, done):
    def refuse():
        raise GiveUp("It can never work.")

    promise(JobKind("test.refuse", Queue.SENDS, refuse, on_dead=lambda: done.append("dead")))
    drain()
    assert done == ["dead"] and Job.objects.get(dead_at__isnull=False).error == "It can never work."


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("", ssl.CERT_REQUIRED),
        ("?ssl_ca_certs=ca.pem", ssl.CERT_REQUIRED),
        ("?ssl_cert_reqs=none", ssl.CERT_NONE),
    ],
)
def test_celery_checks_redis_certificate_unless_told_not_to(query, wanted):
    assert kombu.Connection(broker_url(f"rediss://127.0.0.1:1/0{query}")).ssl["ssl_cert_reqs"] == wanted
