"""What staff see, and what is kept, when a platform does not take a reply."""

from datetime import timedelta

import pytest
from django.db.models.functions import Now

from apps.jobs.models import Job
from apps.jobs.outbox import wake
from apps.secrets.models import StoredSecret
from apps.surfaces.models import Health, Send
from apps.tenants.models import Event, Role
from tests.platforms.common import LONG, settle
from tests.surfaces.telegram.fake import TOKEN
from tests.world import eventually


@pytest.fixture
def waiting(connect, fake):
    """A customer who waits for staff."""
    fake.lift_limits()
    surface = connect(limits={"chat": 100})
    fake.say("/human")
    fake.wait_for(1)
    return surface


def end_waits():
    Job.objects.filter(dead_at=None).update(due_at=Now())
    wake("sends")


def wait_until(surface, state):
    eventually(lambda: end_waits() or surface.health["state"] == state)


def test_a_refused_reply_is_shown_and_can_be_sent_again_in_order(waiting, fake, acme):
    fake.blocked.add("1")
    waiting.reply_as_staff(LONG)
    settle()

    failed = acme.api.get(f"{waiting.path}/failed-sends").json()["items"]
    assert [each["error"][:20] for each in failed] == ["An earlier part of t"] * 2 + ["The bot was blocked,"]
    assert (waiting.health["state"], waiting.health["failed_sends"]) == ("failing", 3)
    assert acme.api.get("/dead-letters").json()["count"] == 3
    console = acme.console_as(Role.ADMIN)
    assert "Surfaces that need attention" in console.get(acme.console_path()).text
    desk = acme.console_path(f"conversations/conversation/{failed[0]['conversation_id']}/change/")
    assert "Not delivered: The bot was blocked" in console.get(desk).text
    queue = acme.console_path("desk/queue/?view=open")
    shown = console.get(queue).text
    assert "Not delivered" in shown and "Waiting for" in shown and "Replied" not in shown
    assert (
        "The bot was blocked"
        in console.get(acme.console_path(f"surfaces/surface/{waiting.surface['id']}/change/")).text
    )

    fake.blocked.clear()
    assert acme.api.post(f"{waiting.path}/failed-sends/retry").json() == {"count": 3}
    settle()
    assert " ".join(each.text for each in fake.seen()[1:]).split()[2:] == LONG.split()
    assert waiting.health["state"] == "working" and acme.api.get("/dead-letters").json()["count"] == 0
    assert "Not delivered" not in console.get(desk).text
    shown = console.get(queue).text
    assert "Replied" in shown and "Not delivered" not in shown


def test_a_failed_send_can_be_replayed_as_a_dead_letter_or_discarded(waiting, fake, acme):
    fake.blocked.add("1")
    waiting.reply_as_staff("One")
    waiting.reply_as_staff("Two")
    settle()
    fake.blocked.clear()

    latest = acme.api.get("/dead-letters").json()["items"][0]
    acme.api.post(f"/dead-letters/{latest['id']}/replay")
    settle()
    assert acme.api.post(f"{waiting.path}/failed-sends/discard").json() == {"count": 1}

    assert [each.text for each in fake.seen()[1:]] == ["Support team\n\nTwo"]
    listed = acme.api.get(f"/conversations/{waiting.conversations()[0]['id']}/messages").json()["items"]
    assert [bool(each["delivery_error"]) for each in listed] == [False, False, True, False]
    assert waiting.health["state"] == "working"


def test_the_breaker_stops_calls_and_a_new_token_sends_what_waited(waiting, fake, acme):
    fake.revoke()
    waiting.reply_as_staff("One")
    waiting.reply_as_staff("Two")
    wait_until(waiting, "stopped")
    settle()
    end_waits()
    settle()

    assert fake.unauthorized == 3
    assert "@BotFather" in waiting.health["problem"] and waiting.health["waiting_sends"] == 2
    assert Event.objects.filter(name="surface.stopped").count() == 1

    fake.token = "7000001:a-new-token"
    waiting.change(secrets={"bot_token": fake.token})
    assert [each.text[-3:] for each in fake.wait_for(3)[1:]] == ["One", "Two"]
    assert waiting.wait_until("working")["problem"] == ""


def test_the_breaker_closes_by_itself_and_gives_up_after_a_day(waiting, fake, acme):
    fake.revoke()
    waiting.reply_as_staff("Stale")
    wait_until(waiting, "stopped")
    settle()
    with acme.enter():
        Send.objects.update(tried_since=Now() - timedelta(hours=25))
    waiting.reply_as_staff("Fresh")
    eventually(lambda: end_waits() or waiting.health["failed_sends"])

    fake.token = TOKEN
    with acme.enter():
        Health.objects.update(breaker_until=Now())
    eventually(lambda: end_waits() or len(fake.seen()) == 2)

    assert fake.seen()[1].text.endswith("Fresh") and waiting.wait_until("failing")["problem"] == ""
    [failed] = acme.api.get(f"{waiting.path}/failed-sends").json()["items"]
    assert failed["error"].startswith("Tenet tried for a day. Telegram refused the bot token.")


def test_a_send_with_no_answer_is_tried_again_but_not_for_ever(waiting, fake, acme, monkeypatch):
    monkeypatch.setattr("apps.surfaces.bridge.sending.MAX_UNANSWERED", 2)
    fake.answers_to_lose = 3
    waiting.reply_as_staff("One")
    waiting.reply_as_staff("Two")
    eventually(lambda: end_waits() or len(fake.seen()) == 5)
    settle()

    assert [each.text[-3:] for each in fake.seen()[1:]] == ["One", "One", "Two", "Two"]
    [failed] = acme.api.get(f"{waiting.path}/failed-sends").json()["items"]
    assert failed["may_have_arrived"] and "tried 2 times" in failed["error"]


def test_turning_off_and_deleting_unregister_the_webhook(waiting, fake, acme):
    registered = fake.webhook
    waiting.change(enabled=False)
    waiting.reply_as_staff("Too late")
    settle()
    assert not fake.webhook and len(fake.seen()) == 1
    assert fake.post(fake.message("Hello"), **registered).status_code == 404
    assert (
        acme.api.get(f"{waiting.path}/failed-sends").json()["items"][0]["error"]
        == "The surface is turned off."
    )

    waiting.change(enabled=True)
    settle()
    assert fake.webhook == registered
    assert acme.api.delete(waiting.path).status_code == 204
    waiting.reply_as_staff("Later still")
    settle()

    assert not fake.webhook
    listed = acme.api.get(f"/conversations/{waiting.conversations()[0]['id']}/messages").json()["items"]
    assert listed[-1]["delivery_error"] == "Its surface has been deleted."
    with acme.enter():
        assert not StoredSecret.objects.exists()


@pytest.mark.parametrize("mode", ["webhook", "polling"])
def test_a_private_address_is_refused_unless_the_operator_allows_it(connect, fake, settings, mode):
    settings.TENET_ALLOW_HOSTS = []

    problem = connect(wait=False, mode=mode).wait_until("failing")["problem"]

    assert "is a private address" in problem and not fake.requests


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({"secrets": {}}, "The secret 'bot_token' is required."),
        ({"settings": {"mode": "push"}}, "The setting 'mode' is not valid"),
        ({"settings": {"api_base": "api.telegram.org"}}, "such as https://example.com"),
        ({"settings": {"api_base": "https://me:pw@example.com"}}, "with no login"),
        ({"settings": {"api_base": "https://example.com:port"}}, "The setting 'api_base' is not valid"),
        ({"settings": {"rooms": {"-100": ["a,b"]}}}, "A scope cannot contain a comma."),
        ({"settings": {"limits": {"chat": 0}}}, "The setting 'limits' is not valid"),
    ],
)
def test_a_wrong_setting_is_named_and_nothing_is_stored(acme, fields, detail):
    body = {"kind": "telegram", "name": "Bot", "secrets": {"bot_token": TOKEN}} | fields

    refused = acme.api.post("/surfaces", body)

    assert refused.status_code == 422 and detail in refused.json()["detail"]
    with acme.enter():
        assert not StoredSecret.objects.exists() and not Job.objects.exists()


def test_a_stored_secret_cannot_be_sent_to_another_address(acme):
    body = {"kind": "telegram", "name": "Bot", "secrets": {"bot_token": TOKEN}}
    made = acme.api.post("/surfaces", body).json()
    path, elsewhere = f"/surfaces/{made['id']}", {"settings": {"api_base": "https://example.com"}}
    same = {"secrets": made["secrets"]}

    for change in (elsewhere, elsewhere | same):
        assert "Give the secret 'bot_token' again" in acme.api.call("PATCH", path, change).json()["detail"]
    assert "Paste 'bot_token' again" in acme.api.post("/surfaces", body | elsewhere | same).json()["detail"]
    assert acme.api.call("PATCH", path, same).json()["secrets"] == made["secrets"]
    assert acme.api.call("PATCH", path, elsewhere | {"secrets": body["secrets"]}).status_code == 200
