import itertools
import re
import threading
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.utils import timezone
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from apps.budgets.configuration import set_budget
from apps.budgets.spending import Amount, reserve, settle
from apps.jobs.models import Job
from apps.jobs.runner import drain, run_next
from apps.secrets.models import StoredSecret
from apps.secrets.store import replace_secret
from apps.tenants.access import SYSTEM
from apps.tenants.events import raise_event
from apps.tenants.models import Event, Role
from apps.webhooks import endpoints, posting, sending
from apps.webhooks.models import Delivery, Webhook
from tests.loopback import Reply, serving
from tests.outcomes.steps import say, start
from tests.world import database_dump, eventually


@pytest.fixture
def receiver(in_acme, settings):
    with serving(lambda request: Reply(b"ok")) as server:
        settings.TENET_ALLOW_HOSTS = [server.address]
        yield server


@pytest.fixture
def hook(in_acme, receiver):
    events = ["outcome.*", "handoff.opened", "prompt.*", "budget.*"]
    response = in_acme.api.post("/webhooks", {"url": f"{receiver.url}/in?from=tenet", "events": events})
    assert response.status_code == 201
    return response.json()


def verified(request, secret):
    return Verifier(secret).verify(request.body, dict(request.headers))


def happen(name="budget.warning", **data):
    raise_event(name, "Something happened.", **data)
    drain("sends")


def let_time_pass():
    Delivery.objects.filter(status="pending").update(next_attempt_at=timezone.now())
    Job.objects.filter(kind="webhook.alarm").update(due_at=timezone.now())
    drain("sends")


def last_error():
    return Delivery.objects.first().attempts[-1]["error"]


def test_the_chosen_events_arrive_signed_and_in_order(in_acme, neighbour, receiver, hook):
    conversation = start()
    say(conversation, "I want to talk to a person")
    assert in_acme.api.post("/prompts", {"name": "greeter", "system": "Greet."}).status_code == 201
    set_budget("day", "tokens", 10, actor=SYSTEM)
    settle(reserve("chat", Amount(9, None), seconds=60), Amount(9, None), trace_id=uuid4(), estimated=False)
    with neighbour.enter():
        raise_event("budget.exhausted", "The neighbour's.")
    happen("handoff.closed")

    bodies = [verified(request, hook["secret"]) for request in receiver.requests]
    names = [body["type"] for body in bodies]
    assert names[:3] + names[-1:] == [
        "handoff.opened",
        "outcome.handed_off",
        "prompt.version_added",
        "budget.warning",
    ]
    assert (bodies[1]["tenant"], bodies[1]["data"]["conversation_id"]) == ("acme", str(conversation.id))
    assert bodies[1]["event_id"] == Event.objects.get(name="outcome.handed_off").id
    assert receiver.requests[0].path == "/in?from=tenet"
    assert not Job.objects.filter(kind__startswith="webhook.").exists()


def test_a_delivery_is_stored_with_its_event_or_not_at_all(receiver, hook):
    with transaction.atomic():
        raise_event("budget.warning", "Undone.")
        assert Delivery.objects.exists()
        transaction.set_rollback(True)
    drain("sends")
    assert not (Delivery.objects.exists() or receiver.requests)


def test_a_failure_is_retried_with_backoff_then_can_be_resent(in_acme, receiver, hook):
    receiver.respond = lambda request: Reply(b"down \x00\xff", 503)
    happen()
    waits = []
    while (delivery := Delivery.objects.get()).status == "pending":
        waits.append(delivery.next_attempt_at - timezone.now())
        let_time_pass()
    assert [round(wait / timedelta(minutes=1)) for wait in waits] == [
        0,
        5,
        30,
        120,
        300,
        600,
        840,
        1200,
        1440,
    ]
    [logged] = in_acme.api.get(f"/webhooks/{hook['id']}/deliveries?status=failed").json()["items"]
    assert [(each["status"], each["response"]) for each in logged["attempts"]] == [(503, "down ��")] * 10
    assert Webhook.objects.get().error == "The endpoint answered 503."

    receiver.respond = lambda request: Reply(b"", 204)
    assert in_acme.api.post(f"/webhooks/{hook['id']}/deliveries/{delivery.id}/resend").status_code == 202
    drain("sends")
    assert (Delivery.objects.get().status, Webhook.objects.get().error) == ("delivered", "")
    assert len({(request.headers["webhook-id"], request.body) for request in receiver.requests}) == 1


def test_a_waiting_retry_holds_up_no_later_event_and_a_backlog_is_not_jobs(in_acme, receiver, hook):
    receiver.respond = lambda request: Reply(b"", 429, headers={"Retry-After": "3600"})
    for _ in range(5):
        raise_event("budget.warning", "One of many.")
    assert Job.objects.count() == 1
    drain("sends")
    assert len(receiver.requests) == 5
    assert Job.objects.get().due_at > timezone.now() + timedelta(minutes=50)

    receiver.respond = lambda request: Reply(b"")
    happen("budget.exhausted")
    assert Delivery.objects.get(status="delivered").event == "budget.exhausted"
    assert in_acme.api.post(f"/webhooks/{hook['id']}/resend").json() == {"count": 5}
    drain("sends")
    assert not Delivery.objects.exclude(status="delivered").exists() and not Job.objects.exists()


def test_gone_disables_the_endpoint_and_what_was_pending_waits(in_acme, receiver, hook):
    receiver.respond = lambda request: Reply(b"", 410)
    raise_event("budget.warning", "Refused.")
    happen("budget.exhausted")
    happen("outcome.resolved")
    assert len(receiver.requests) == 1 and not Webhook.objects.get().enabled
    assert in_acme.api.post(f"/webhooks/{hook['id']}/test").status_code == 409
    receiver.respond = lambda request: Reply(b"")
    in_acme.api.call("PATCH", f"/webhooks/{hook['id']}", {"enabled": True})
    drain("sends")
    assert [request.json["type"] for request in receiver.requests] == ["budget.warning", "budget.exhausted"]


def test_the_secret_is_shown_once_and_both_sign_for_a_day_after_rotation(in_acme, receiver, hook):
    old, new = hook["secret"], in_acme.api.post(f"/webhooks/{hook['id']}/rotate-secret").json()["secret"]
    readable = database_dump() + in_acme.api.get("/webhooks").text
    assert old != new and not [secret for secret in (old, new) if secret.removeprefix("whsec_") in readable]
    happen()
    assert verified(receiver.requests[-1], old) == verified(receiver.requests[-1], new)

    Webhook.objects.update(previous_secret_until=timezone.now())
    happen()
    assert verified(receiver.requests[-1], new)
    with pytest.raises(WebhookVerificationError):
        verified(receiver.requests[-1], old)

    Delivery.objects.filter(id=Delivery.objects.last().id).update(
        created_at=timezone.now() - timedelta(days=31)
    )
    endpoints.prune()
    assert (StoredSecret.objects.count(), Delivery.objects.count()) == (1, 1)
    assert in_acme.api.delete(f"/webhooks/{hook['id']}").status_code == 204
    assert not (StoredSecret.objects.exists() or Delivery.objects.exists())


def test_a_secret_that_was_pasted_over_is_named(hook):
    replace_secret(StoredSecret.objects.get(), "a", actor=SYSTEM)
    happen()
    assert "Rotate it" in last_error()


def test_a_private_address_is_refused_as_it_is_connected_to(receiver, hook, settings):
    happen()
    settings.TENET_ALLOW_HOSTS = []
    happen()
    assert len(receiver.requests) == 1 and "is a private address" in last_error()


def test_a_redirect_is_not_followed(receiver, hook):
    receiver.respond = lambda request: Reply(b"", 307, headers={"Location": f"{receiver.url}/elsewhere"})
    happen()
    assert len(receiver.requests) == 1 and last_error() == "The endpoint answered 307."


def test_an_answer_is_bounded_in_size_and_time(receiver, hook, monkeypatch):
    receiver.respond = lambda request: Reply(itertools.repeat(b"x" * 1000))
    happen()
    assert Delivery.objects.get(status="delivered").attempts[0]["response"] == "x" * posting.KEPT_BYTES

    monkeypatch.setattr(posting, "SECONDS", 0.3)
    release = threading.Event()
    receiver.respond = lambda request: release.wait(120) and Reply(b"")
    happen()
    release.set()
    assert "did not answer within" in last_error()


def test_slow_endpoints_get_only_some_of_a_workers_threads(receiver, hook, monkeypatch):
    monkeypatch.setattr(sending, "_threads", threading.BoundedSemaphore(1))
    endpoints.add_webhook(receiver.url, ["budget.*"], actor=SYSTEM)
    release = threading.Event()
    receiver.respond = lambda request: release.wait(120) and Reply(b"")
    raise_event("budget.warning", "For both.")
    waiting = threading.Thread(target=lambda: (run_next("sends"), connection.close()))
    waiting.start()
    eventually(lambda: receiver.requests)
    happen()
    assert len(receiver.requests) == 1
    release.set()
    waiting.join()
    let_time_pass()
    assert Delivery.objects.filter(status="delivered").count() == len(receiver.requests) == 4


def test_bad_input_is_refused_with_its_cause(in_acme):
    for fields, cause in [
        *(
            ({"url": url}, "must be a URL")
            for url in ("a.invalid", "ftp://a.invalid", "http://", "http://a b")
        ),
        *(
            ({"url": url}, "must be a URL")
            for url in ("http://a.invalid:99999", "http://[", "http://a\r\nb: c")
        ),
        ({"url": "https://me:word@a.invalid"}, "cannot hold a password"),
        ({"events": []}, "at least one"),
        ({"events": ["outcome.won"]}, "outcome.resolved"),
        ({"name": "\x00"}, "NUL"),
    ]:
        response = in_acme.api.post(
            "/webhooks", {"url": "https://a.invalid", "events": ["budget.*"]} | fields
        )
        assert (response.status_code, cause in response.text) == (422, True), fields
    assert not (Webhook.objects.exists() or StoredSecret.objects.exists())


def test_the_console_adds_tests_and_resends(in_acme, receiver):
    console, base = in_acme.console_as(Role.ADMIN), in_acme.console_path("webhooks/webhook/")
    added = console.post(f"{base}do/create/", {"url": receiver.url, "events": ["handoff.*"]})
    [secret] = added.context["shown"].values.values()
    receiver.respond = lambda request: Reply(b"<b>no</b>", 401)
    log = console.post(f"{base}{Webhook.objects.get().id}/do/test/").url
    drain("sends")
    assert verified(receiver.requests[0], secret)["type"] == "webhook.test"
    assert Delivery.objects.get().status == "failed"
    assert "&lt;b&gt;no&lt;/b&gt;" in console.get(log).text
    console.post(log.replace("change/", "do/resend/"))
    drain("sends")
    assert len(receiver.requests) == 2


def test_every_family_of_event_in_the_manual_can_be_chosen(in_acme, receiver):
    page = (Path(__file__).parents[2] / "docs/reference/events.md").read_text("utf-8")
    families = re.findall(r"`(\w+\.\*)`", page)
    assert in_acme.api.post("/webhooks", {"url": receiver.url, "events": families}).status_code == 201

    happen("test_run.finished")
    assert Delivery.objects.get().status == "delivered"
