"""How long an `Idempotency-Key` is held: as long as its request runs, and little longer."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db.models import F
from django.db.models.functions import Now

from apps.inference.models import IdempotentRequest
from apps.jobs import leases
from tests.loopback import plain_http
from tests.scripted import Says, fails
from tests.world import eventually


@pytest.fixture
def chat(in_acme, model, web):
    model.serve(in_acme)
    headers = {"Authorization": f"Bearer {in_acme.api.key}", "Idempotency-Key": "k"}

    def post(**more):
        body = {"messages": [{"role": "user", "content": "Hi"}], **more}
        return plain_http.post(f"{web}/api/v1/chat", json=body, headers=headers, timeout=120)

    return post


@pytest.fixture
def meanwhile(model):
    with ThreadPoolExecutor() as threads:
        yield threads.submit
        model.release.set()


@pytest.mark.parametrize("fails_in_the_end", [False, True])
def test_a_key_that_nobody_renews_is_free_within_a_minute_and_stays_with_its_next_holder(
    chat, model, meanwhile, monkeypatch, fails_in_the_end
):
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=59))  # So that no renewal comes between.
    model.will(chat=[lambda _: model.hang() and (fails(500) if fails_in_the_end else "First."), "Second."])
    first = meanwhile(chat)
    eventually(model.calls)
    IdempotentRequest.objects.update(expires_at=F("expires_at") - timedelta(seconds=60))

    assert chat().json().get("text") == "Second."
    model.release.set()
    assert first.result().status_code == (502 if fails_in_the_end else 200)
    again = chat()
    assert (again.json()["text"], again.headers.get("Idempotent-Replayed")) == ("Second.", "true")


@pytest.mark.parametrize("stream", [False, True])
def test_a_request_that_outlasts_its_lease_keeps_its_key(chat, model, meanwhile, monkeypatch, stream):
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=2))
    model.will(chat=Says(["One. ", lambda: model.hang() and b"", "Two."]) if stream else model.hang)
    first = meanwhile(chat, stream=stream)
    eventually(model.calls)
    IdempotentRequest.objects.update(expires_at=Now())
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=60))

    eventually(
        IdempotentRequest.objects.filter(expires_at__gt=Now() + timedelta(seconds=30)).exists, seconds=20
    )
    assert chat(stream=stream).status_code == 409
    model.release.set()
    assert first.result().status_code == 200
    assert IdempotentRequest.objects.filter(expires_at__gt=Now() + timedelta(hours=23)).exists()
