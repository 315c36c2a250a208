import json
import uuid
from datetime import timedelta

import pytest
from django.db.models.functions import Now

from apps.common.errors import Conflict
from apps.jobs import standing
from apps.jobs.models import StandingJob
from apps.surfaces.bridge.gateway import running_gateway
from apps.tenants.models import Tenant
from tests.surfaces.telegram.fake import telegram
from tests.world import eventually

ONE, OTHER, SUBJECT, SUCCESSOR = (uuid.uuid4() for _ in range(4))


@pytest.fixture
def fake():
    with telegram("polling") as serving:
        yield serving


def held(holder, running=()):
    return [job.subject for job in standing.hold(holder, running=running)]


def test_one_holder_at_a_time_until_its_lease_runs_out(in_acme):
    standing.want(SUBJECT, exclusive="bot")
    assert (held(ONE), held(OTHER), held(ONE)) == ([SUBJECT], [], [SUBJECT])

    StandingJob.objects.update(leased_until=Now() - timedelta(seconds=1))
    assert (held(OTHER), held(ONE)) == ([SUBJECT], [])

    Tenant.objects.update(suspended=True)
    assert (held(OTHER), held(ONE)) == ([], [])


def test_a_successor_starts_only_where_the_old_connection_is(in_acme):
    standing.want(SUBJECT, exclusive="bot")
    [job] = standing.hold(ONE, running=[])
    with pytest.raises(Conflict):
        standing.want(SUCCESSOR, exclusive="bot")

    standing.withdraw(SUBJECT)
    assert held(ONE, [job.id]) == []
    standing.want(SUCCESSOR, exclusive="bot")
    assert (held(OTHER), held(ONE)) == ([], [SUCCESSOR])

    standing.withdraw(SUCCESSOR)
    assert held(ONE) == [] and not StandingJob.objects.exists()


def test_two_gateways_hold_one_connection_and_hand_it_over(connect, fake, monkeypatch):
    monkeypatch.setattr("apps.surfaces.bridge.gateway.TICK_SECONDS", 0.05)
    with running_gateway():
        surface = connect()
        first = StandingJob.objects.get().holder
        second = running_gateway()
        second.__enter__()
        fake.say("Hello")
        fake.wait_for(1)
        assert fake.most_polls_at_once == 1 and StandingJob.objects.get().holder == first
    try:
        fake.say("Hello", user=2)
        fake.wait_for(1, user=2)
        assert StandingJob.objects.get().holder != first
    finally:
        second.__exit__(None, None, None)
    assert "No gateway" in surface.health["advice"][-1]


def test_it_follows_changes_without_a_restart(connect, fake, gateway, neighbour):
    surface = connect()
    assert surface.surface["webhook_url"] is None
    assert "Another surface" in connect(neighbour, wait=False).wait_until("failing")["problem"]

    fake.revoke()
    assert "refused the bot token" in surface.wait_until("failing")["problem"]
    fake.token = "7000001:a-new-token"
    surface.change(secrets={"bot_token": fake.token})
    fake.say("Hello")
    fake.wait_for(1)

    surface.change(settings={"mode": "webhook"})
    eventually(lambda: fake.webhook and not StandingJob.objects.exists())
    fake.say("Hello", user=2)
    fake.wait_for(1, user=2)
    assert surface.health["state"] == "working"


def test_the_guard_holds_in_the_gateway_and_knows_allowed_names(connect, fake, gateway, settings):
    named = fake.url.replace("127.0.0.1", "localhost")
    settings.TENET_ALLOW_HOSTS = [named.removeprefix("http://")]
    surface = connect(api_base=named)

    settings.TENET_ALLOW_HOSTS = []
    assert "is a private address" in surface.wait_until("failing")["problem"]


def test_an_event_past_the_depth_limit_is_passed_over(connect, fake, gateway, caplog):
    surface = connect()
    fake.say("Hello", user=2, more=json.loads("[" * 64 + "]" * 64))
    fake.say("Hello")
    fake.wait_for(1)
    assert "limit of 64 levels" in caplog.text and len(surface.conversations()) == 1
