"""The chain of jobs: its pace, its schedule, and what it survives."""

from datetime import datetime, timedelta

import pytest
from django.db import connection
from django.db.models.functions import Now

from apps.jobs.models import Job
from apps.jobs.runner import run_next
from apps.sources.models.sync import SyncRun
from apps.sources.sync import applying, runs, steps
from tests.loopback import Reply
from tests.sync.places import Synced, page, plain, run_steps


def step_job():
    return Job.objects.get(kind="source.step")


def waits(job):
    return round((job.due_at - job.created_at).total_seconds(), -1)


def fast_forward(world, kind="source.step"):
    with world.enter():
        SyncRun.objects.update(not_before=None)
    Job.objects.filter(kind=kind).update(due_at=Now(), leased_until=None)
    run_steps()


def gap(source):
    state = source.state
    return datetime.fromisoformat(state["next_run_at"]) - datetime.fromisoformat(
        state["last_run"]["finished_at"]
    )


def test_a_crawl_delay_is_waited_out_in_the_queue(acme, help_centre):
    help_centre.pages["/robots.txt"] = plain("User-agent: Tenet\nCrawl-delay: 200")
    source = Synced(acme, help_centre.url, "/help/")
    for asked in (["/robots.txt"], ["/robots.txt", "/help/"]):
        fast_forward(acme)
        assert help_centre.asked == asked and waits(step_job()) == 200
    assert source.sync()["status"] == "running" and len(help_centre.asked) == 2


def test_the_usual_pause_follows_the_setting(acme, help_centre, settings):
    settings.TENET_CRAWL_REQUESTS_PER_SECOND = 1 / 100
    Synced(acme, help_centre.url, "/help/").sync()
    assert help_centre.asked == ["/robots.txt"] and waits(step_job()) == 30  # The longest that it gets.


def test_a_429_is_obeyed_and_the_crawl_goes_on(acme, synced, help_centre):
    usual, help_centre.pages["/help/returns"] = (
        help_centre.pages["/help/returns"],
        Reply(b"", 429, headers={"Retry-After": "200"}),
    )
    assert synced.sync()["status"] == "running" and waits(step_job()) == 200
    assert help_centre.asked[-1] == "/help/returns"
    help_centre.pages["/help/returns"] = usual
    fast_forward(acme)
    assert synced.run["counts"] == {"unchanged": 5}


class Killed(BaseException):
    pass


def test_a_killed_workers_crawl_resumes_and_a_repeated_job_does_nothing(acme, help_centre, monkeypatch):
    monkeypatch.setattr(steps, "STEP_SECONDS", 0)
    source, store = Synced(acme, help_centre.url, "/help/"), applying.store
    for _ in range(4):
        payload = step_job().payload
        run_next("indexing", only={"kind": "source.step"})
        with acme.enter():
            runs.SYNC_STEP.handler(**payload)
    assert help_centre.asked == ["/robots.txt", "/help/", "/help/returns"]

    def store_then_die(*arguments):
        store(*arguments)
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(applying, "store", store_then_die)
        run_steps()
    fast_forward(acme)
    assert source.run["counts"] == {"added": 5} and len(help_centre.asked) == 6
    assert {document.revision for document in source.documents.values()} == {1}


def test_a_worker_that_lost_its_job_to_another_writes_nothing_more(acme, synced, help_centre):
    def taken_over(request):
        with acme.enter():
            runs._take_over(**step_job().payload)
        connection.close()
        return page("Returns", "Changed.")

    help_centre.pages["/help/returns"] = taken_over
    assert synced.sync()["counts"] == {"unchanged": 1, "waiting": 3}
    assert help_centre.asked[-1] == "/help/returns"


def test_the_schedule(acme, synced, help_centre):
    assert gap(synced) == timedelta(days=1)
    synced.change(interval_minutes=180)
    assert gap(synced) == timedelta(hours=3)

    help_centre.outage = Reply(b"", 500)
    Job.objects.filter(kind="source.due").update(due_at=Now())
    run_steps()
    assert acme.api.get(f"{synced.path}/runs").json()["count"] == 2
    assert synced.run["status"] == "failed" and gap(synced) == timedelta(hours=1)

    help_centre.outage = Reply(b"", 429, headers={"Retry-After": "36000"})
    synced.sync()
    assert gap(synced) > timedelta(hours=9)

    synced.change(paused=True)
    fast_forward(acme, "source.due")
    assert synced.state["next_run_at"] is None and acme.api.get(f"{synced.path}/runs").json()["count"] == 3


def test_pausing_stops_a_run_and_resuming_starts_one(acme, help_centre):
    source = Synced(acme, help_centre.url, "/help/")
    source.change(paused=True)
    run_steps()
    assert source.run["status"] == "stopped" and not help_centre.asked
    source.change(paused=False)
    run_steps()
    assert source.run["counts"] == {"added": 5}


def test_a_step_that_keeps_failing_ends_the_run_and_keeps_the_schedule(acme, site):
    source = Synced(acme, site.url, "/")
    Job.objects.update(attempts=runs.SYNC_STEP.max_attempts)
    run_steps()
    assert "dead letter" in source.run["cause"] and gap(source) == timedelta(hours=1)
