"""Erasure against work that is under way, and against crashes."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import pytest
from django.core.files.storage import FileSystemStorage
from django.db import connection
from django.db.models.functions import Now

from apps.budgets.ledger import reconcile
from apps.budgets.models import LedgerEntry, Reservation
from apps.conversations.models import Conversation
from apps.evals.models import CaseRun
from apps.inference import archives, traces
from apps.jobs.models import Job
from apps.jobs.runner import drain, run_next
from apps.operations.customers.erasing import erase_customer
from apps.operations.customers.finding import WhichCustomer
from apps.surfaces.bridge import threads
from apps.tenants.access import SYSTEM
from tests.customer_data.steps import (
    a_night_passes,
    archive_traces,
    erase,
    export,
    finished,
    go_on_erasing,
    places_with,
)
from tests.desk.steps import WANTS_PERSON, at_once, post, say
from tests.evals.testing import made, upload
from tests.helpdesks.zendesk.fake import zendesk
from tests.memory.steps import mention, visit
from tests.platforms.common import Connected
from tests.surfaces.telegram.fake import telegram
from tests.tools.steps import TOPIC, define, prompting, publish_echo, start

WORD = "quorzak"
QUESTION = f"How long do I have to return a {WORD} bike?"


class Pause:
    """Stands in for a step, which then waits for the test."""

    def __init__(self, step):
        self.step, self.reached, self.released = step, threading.Event(), threading.Event()

    def __call__(self, *arguments, **options):
        self.reached.set()
        assert self.released.wait(60)
        return self.step(*arguments, **options)

    @contextmanager
    def holding(self, world, work):
        def run():
            try:
                with world.enter():
                    work()
            finally:
                connection.close()

        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(run)
            try:
                assert self.reached.wait(60)
                yield
            finally:
                self.released.set()
            running.result()


def chat(world, user="7", text=f"Greet {WORD}."):
    body = {"messages": [{"role": "user", "content": text}], "metadata": {"user": user}, "temperature": 0}
    key = {"Idempotency-Key": text}
    made(world.api.client.post("/api/v1/chat", body, content_type="application/json", headers=key))


def a_turn(world):
    post(visit(), QUESTION)
    return lambda: run_next("turns")


def learning(world):
    mention(f"I own a {WORD}.", learn=False)
    return lambda: run_next("indexing")


def a_workflow(world):
    publish_echo(world)
    define(world, prompting("write"), input_schema=TOPIC)
    start(world.api, input={"topic": WORD}, customer_id="7")
    return lambda: run_next("turns")


def a_replay(world):
    mention(QUESTION, learn=False)
    made(upload(world, "/replays", f"question\n{QUESTION}\nDo you ship to Spain?"))
    return lambda: run_next("turns")


def a_call_to_the_model_api(world):
    return lambda: chat(world, 7)


@pytest.mark.parametrize("begin", [a_turn, learning, a_workflow, a_replay, a_call_to_the_model_api])
def test_what_a_model_returns_after_the_erasure_goes_too(routed, model, begin):
    work = begin(routed)
    said = {"summary": WORD, "facts": [], "outdated": []}
    pause = Pause(lambda body: said if begin is learning else WORD)
    model.will(small=pause)

    with pause.holding(routed, work):
        erasure = made(routed.api.post("/erasures", {"external_id": "7"}))
        go_on_erasing()
        assert routed.api.get(f"/erasures/{erasure['id']}").json()["status"] == "running"

    assert finished(routed, erasure)["removed"]["traces"] >= 1
    Job.objects.update(due_at=Now())
    drain()
    assert places_with(routed.tenant, WORD) == set()
    assert not Reservation.objects.exists() and LedgerEntry.objects.exists() and reconcile() == []
    assert not Job.objects.filter(dead_at__isnull=False).exists()
    assert {run.status for run in CaseRun.objects.all()} <= {"cancelled"}  # Not finished, with a case short.


@pytest.fixture
def connect(in_acme, web, settings):
    def connect(platform, **options):
        settings.TENET_PUBLIC_URL, settings.TENET_ALLOW_HOSTS = web, platform.addresses
        surface = Connected(in_acme, platform, wait=False, **options)
        drain()
        platform.attach(surface.surface)

    return connect


def test_a_chat_message_that_a_worker_is_reading_goes_and_a_later_one_starts_afresh(
    in_acme, connect, monkeypatch
):
    with telegram() as bot:
        connect(bot)
        bot.say(f"Hello from {WORD}", user=5)
        monkeypatch.setattr(threads, "resume", pause := Pause(threads.resume))
        with pause.holding(in_acme, lambda: run_next("sends")):
            erasure = made(in_acme.api.post("/erasures", {"external_id": "telegram:5"}))
        assert "conversations_message" in places_with(in_acme.tenant, WORD)
        finished(in_acme, erasure)
        assert places_with(in_acme.tenant, WORD) == set()

        erasure = made(in_acme.api.post("/erasures", {"external_id": "telegram:5"}))
        bot.say("Hello", user=5)
        drain("sends")
        finished(in_acme, erasure)
        assert Conversation.objects.get().subject == "Hello"


def test_a_help_desks_ticket_is_not_read_back_in(in_acme, connect):
    with zendesk() as desk:
        connect(desk, rollout="paused")
        ticket = desk.opened("Help", f"It is {WORD} here.")
        drain()
        erase(in_acme, conversation_id=str(Conversation.objects.get().id))
        desk.notify(ticket)
        drain()
        assert not Conversation.objects.exists()

        desk.commented(ticket, WANTS_PERSON, author="customer")
        drain()
        assert Conversation.objects.get().messages.get(role="user").text == WANTS_PERSON
        assert places_with(in_acme.tenant, WORD) == set()


def test_erasures_and_messages_at_once_leave_no_half(in_acme):
    conversation = visit()
    say(conversation, WANTS_PERSON)

    def step(number):
        if number % 2:
            return erase_customer(WhichCustomer(external_id="7"), actor=SYSTEM)
        return post(conversation, f"{WORD} {number}")

    erasures = at_once(in_acme, step, range(6))[1::2]
    assert sorted(each.removed["conversations"] for each in erasures) == [0, 0, 1]
    for erasure in erasures:
        finished(in_acme, vars(erasure))
    assert places_with(in_acme.tenant, WORD) == set()
    assert in_acme.api.get("/dashboard").json()["total"]["conversations"] == 1


def folder_of(world, settings):
    return settings.MEDIA_ROOT / world.tenant.schema_name / "traces"


class Killed(BaseException):
    """Nothing catches it, as nothing catches SIGKILL."""


@pytest.fixture
def archived(in_acme, model, monkeypatch):
    """Three files, each with a call of theirs and a call of somebody else's. A job takes two."""
    monkeypatch.setattr(traces, "TRACES_PER_ARCHIVE", 2)
    monkeypatch.setattr(archives, "FILES_AT_ONCE", 2)
    model.serve(in_acme)
    for number in range(3):
        chat(in_acme, 7 if number else "7", f"Greet {WORD} {number}.")
        chat(in_acme, "8", f"Greet another {number}.")
    archive_traces()
    return export(in_acme.api, external_id="8")["model_calls"]


@pytest.mark.parametrize(("step", "time"), [("_save", 1), ("_save", 2), ("delete", 2), ("delete", 3)])
def test_a_worker_that_is_killed_while_it_rewrites_an_archive_loses_nobody_elses_traces(
    in_acme, archived, monkeypatch, settings, step, time
):
    works, calls, folder = getattr(FileSystemStorage, step), count(1), folder_of(in_acme, settings)
    names = sorted(folder.iterdir())

    def dies(storage, name, *content):
        if next(calls) < time:
            return works(storage, name, *content)
        for half in content:
            half.truncate(half.size // 2)
            works(storage, name, half)
        raise Killed

    erasure = made(in_acme.api.post("/erasures", {"external_id": "7"}))
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(FileSystemStorage, step, dies)
        go_on_erasing()
    assert export(in_acme.api, external_id="8")["model_calls"] == archived

    Job.objects.update(leased_until=Now())
    finished(in_acme, erasure)
    assert places_with(in_acme.tenant, WORD) == set() and sorted(folder.iterdir()) == names
    assert export(in_acme.api, external_id="8")["model_calls"] == archived and len(archived) == 3


def test_a_damaged_archive_is_named_and_the_erasure_is_taken_up_again_each_night(in_acme, archived, settings):
    damaged, cut_short, _ = sorted(folder_of(in_acme, settings).iterdir())
    whole = damaged.read_bytes()
    damaged.write_bytes(b"Not gzip")
    cut_short.write_bytes(cut_short.read_bytes()[:-30])
    erasure = made(in_acme.api.post("/erasures", {"external_id": "7"}))
    go_on_erasing()
    stuck = in_acme.api.get(f"/erasures/{erasure['id']}").json()
    assert stuck["status"] == "running" and damaged.name in stuck["error"]

    Job.objects.all().delete()  # As if it had been given up, and its dead letter discarded.
    damaged.write_bytes(whole)
    a_night_passes()
    assert in_acme.api.get(f"/erasures/{erasure['id']}").json()["status"] == "finished"
    assert places_with(in_acme.tenant, WORD) == set()
