import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db import OperationalError, connection, transaction
from django.db.models.functions import Now
from django.utils import timezone

from apps.common.broker import broker
from apps.jobs import scheduler
from apps.jobs.daily import DAILY, schedule_daily_jobs
from apps.jobs.models import Job
from apps.jobs.outbox import JobKind, Queue
from apps.jobs.presence import Heartbeat, has_worker
from apps.jobs.runner import sweep
from tests.world import eventually


def test_sweeps_wake_a_thread_for_each_job_and_do_not_pile_up(in_acme):
    with transaction.atomic():
        for _ in range(5):
            JobKind("test.lost", Queue.TURNS, lambda: None).enqueue({})
    broker().delete("turns")

    sweep()
    sweep()

    assert broker().llen("turns") == 5


def test_schedulers_that_race_promise_each_daily_job_once(acme):
    start = threading.Barrier(4)

    def plan(_):
        start.wait()
        schedule_daily_jobs()
        connection.close()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(plan, range(4)))

    assert Job.objects.filter(tenant=acme.tenant).count() == len(DAILY)


def test_a_scheduler_with_a_slow_clock_does_not_repeat_the_day(acme, monkeypatch):
    yesterday = timezone.now() - timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: yesterday)

    schedule_daily_jobs()

    assert Job.objects.filter(tenant=acme.tenant, due_at__gt=Now()).count() == len(DAILY)


def test_a_worker_is_seen_from_a_machine_with_a_fast_clock(database, monkeypatch):
    heartbeat = Heartbeat(["test"])
    heartbeat.start()
    eventually(lambda: has_worker("test"))
    with monkeypatch.context() as patch:
        patch.setattr("time.time", lambda: 2**33)
        assert has_worker("test")
    heartbeat.stop()
    eventually(lambda: not has_worker("test"))


def test_it_plans_the_day_as_soon_as_the_database_is_back(acme, monkeypatch):
    stopping, rounds = threading.Event(), []

    def plan():
        if not rounds:
            raise OperationalError("It is restarting.")
        schedule_daily_jobs()

    def note_round():
        rounds.append(Job.objects.filter(tenant=acme.tenant).count())
        if len(rounds) == 2:
            stopping.set()

    monkeypatch.setattr(scheduler, "SWEEP_SECONDS", 0)
    monkeypatch.setattr(scheduler, "schedule_daily_jobs", plan)
    scheduler.keep_scheduling(stopping, on_round=note_round)

    assert rounds == [0, len(DAILY)]
