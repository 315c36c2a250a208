"""The limits on each way in. gRPC, the chat platforms and the crawler test their own."""

import json
import runpy
from contextlib import nullcontext
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from apps.budgets.periods import end_of, today
from apps.common.errors import InvalidInput
from apps.conversations.models import Message
from apps.jobs.runner import drain
from apps.sources.models import Document
from apps.tenants.models import Role
from tenet.cli import main, shared
from tests.loopback import plain_http
from tests.sources.files import deck, saved, zipped
from tests.surfaces.visitors import Visitor, Widget
from tests.world import Api

PROMISED = {
    "TENET_MAX_MESSAGE_CHARACTERS": 16_000,
    "TENET_MAX_JSON_BYTES": 10 * 2**20,
    "TENET_MAX_JSON_DEPTH": 64,
    "TENET_MAX_UPLOAD_BYTES": 100 * 2**20,
    "TENET_MAX_UNPACKED_BYTES": 2**30,
    "TENET_MAX_PAGES": 5_000,
    "TENET_READ_SECONDS": 300,
    "TENET_MAX_CRAWL_PAGES": 10_000,
    "TENET_TURN_SECONDS": 60,
    "TENET_VISITOR_MESSAGES_PER_MINUTE": 20,
    "TENET_ADDRESS_MESSAGES_PER_MINUTE": 120,
    "TENET_WIDGET_MESSAGES_PER_MINUTE": 1_200,
    "TENET_SENDER_MESSAGES_PER_MINUTE": 60,
}


@pytest.fixture
def tenet(acme, monkeypatch):
    monkeypatch.setattr(shared, "application", nullcontext)  # It is running, and must outlive the command.
    return lambda *arguments: CliRunner().invoke(main, [*map(str, arguments), "--tenant", "acme"]).output


def as_openai(text, **more):
    return {"model": "agent", "messages": [{"role": "user", "content": text}], **more}


@pytest.mark.parametrize(("name", "default"), PROMISED.items())
def test_each_limit_is_a_setting_with_its_default(settings, monkeypatch, name, default):
    assert getattr(settings, name) == default
    monkeypatch.setenv(name, "7")
    assert runpy.run_path("tenet/settings.py")[name] == 7
    monkeypatch.setenv(name, "0")
    with pytest.raises(InvalidInput, match=name):
        runpy.run_path("tenet/settings.py")


def test_a_long_message_is_refused_on_every_way_in(in_acme, tenet, settings):
    settings.TENET_MAX_MESSAGE_CHARACTERS, settings.TENET_TURN_SECONDS = 50, 0
    long, api, console = "x" * 51, in_acme.api, in_acme.console_as(Role.ADMIN)
    conversation = f"/conversations/{api.post('/conversations').json()['id']}"
    refusals = [
        api.post("/ask", {"question": long}).text,
        api.post("/ask", {"question": "a", "history": [{"role": "user", "text": long}]}).text,
        api.post(f"{conversation}/messages", {"text": long}).text,
        api.post(f"{conversation}/reply", {"text": long}).text,
        api.post("/search", {"query": long}).text,
        api.post("/playground", {"question": long}).text,
        Api(api.key, "/v1").post("/chat/completions", as_openai(long)).text,
        Visitor(Widget(in_acme)).send("message", text=long)["detail"],
        console.post(in_acme.console_path("playground/"), {"question": long}).text,
        tenet("ask", long),
    ]
    assert [each[:200] for each in refusals if "the limit is 50" not in each] == []
    assert not Message.objects.exists()
    assert api.post("/ask", {"question": long[1:]}).json()["reason"] == "timeout"


def test_deep_json_is_refused_on_every_way_in(acme, web, settings):
    settings.TENET_MAX_JSON_DEPTH = 5
    deep = json.loads("[" * 5 + "]" * 5)
    calls = [
        {"name": "search", "arguments": {"query": "a", "more": deep}},
        {"name": "nothing", "_meta": {"more": deep}},
    ]
    mcp_headers = {"Authorization": f"Bearer {acme.api.key}", "Accept": "application/json, text/event-stream"}
    refusals = [
        acme.api.post("/ask", {"question": "a", "more": deep}).text,
        Api(acme.api.key, "/v1").post("/chat/completions", as_openai("a", more=deep)).text,
        Visitor(Widget(acme)).send(more=deep)["detail"],
    ]
    for call in calls:
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        refusals.append(plain_http.post(f"{web}/mcp", json=body, headers=mcp_headers).text)
    assert [each for each in refusals if "limit of 5 levels" not in each] == []
    assert Visitor(Widget(acme)).send(more=deep[0])["type"] == "update"


def test_a_large_body_is_refused_on_every_way_in_whatever_it_claims_to_be(acme, web, settings):
    settings.TENET_MAX_JSON_BYTES = settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2000
    widget, body = Widget(acme), b"{}" + b" " * 1999
    hook = widget.url.replace("/widget/", "/hooks/")
    for path in ("/api/v1/ask", "/v1/chat/completions", "/mcp", widget.url, hook):
        for kind in ("application/json", "multipart/form-data; boundary=a"):
            headers = {"Authorization": f"Bearer {acme.api.key}", "Content-Type": kind}
            refused = plain_http.post(web + path, content=body, headers=headers)
            assert (refused.status_code, "2,000 bytes" in refused.text) == (413, True), (path, kind)
    assert plain_http.post(f"{web}/admin/login/", data={"email": "a" * 2000}).status_code == 413


def test_a_large_file_is_refused_on_every_way_in(in_acme, web, tenet, settings, tmp_path):
    settings.TENET_MAX_UPLOAD_BYTES = 1000
    (file := tmp_path / "a.txt").write_bytes(b"x" * 1001)
    console, key = in_acme.console_as(Role.ADMIN), {"Authorization": f"Bearer {in_acme.api.key}"}
    uploads = {"uploads": SimpleUploadedFile(file.name, file.read_bytes())}
    refusals = [
        in_acme.api.upload(SimpleUploadedFile(file.name, file.read_bytes())).text,
        plain_http.post(f"{web}/api/v1/documents/upload", files={"file": b"x" * 70_000}, headers=key).text,
        console.post(in_acme.console_path("sources/document/do/upload/"), uploads, follow=True).text,
        tenet("ingest", file),
    ]
    assert [each[:200] for each in refusals if "limit of 1,000 bytes" not in each] == []
    assert not Document.objects.exclude(status="failed").exists()  # The console lists what it refused.


@pytest.mark.parametrize(
    ("setting", "limit", "name", "content"),
    [
        ("TENET_MAX_UNPACKED_BYTES", 777, "a.zip", lambda: zipped({"a.txt": "x" * 778})),
        ("TENET_MAX_PAGES", 2, "a.pptx", lambda: saved(deck(*[("A", "B")] * 3))),
        ("TENET_MAX_JSON_DEPTH", 3, "a.json", lambda: b'[[[["a"]]]]'),
    ],
)
def test_a_files_reader_is_held_to_the_settings(in_acme, settings, setting, limit, name, content):
    setattr(settings, setting, limit)
    in_acme.api.upload(SimpleUploadedFile(name, content()))
    drain("indexing")
    document = Document.objects.get()
    assert document.status == "failed" and "limit" in document.error and str(limit) in document.error


def test_a_visitor_is_told_how_long_to_wait(acme, settings):
    settings.TENET_VISITOR_MESSAGES_PER_MINUTE = 1
    visitor = Visitor(Widget(acme))
    visitor.send("message", text="Hello")
    frame = {"type": "message", "text": "Again", **visitor.fields}
    refused = visitor.client.post(visitor.url, frame, content_type="application/json")
    assert refused.status_code == 429 and 1 <= int(refused["Retry-After"]) <= 60


def test_an_ipv6_network_is_one_address_to_the_widget(acme, settings):
    settings.TENET_ADDRESS_MESSAGES_PER_MINUTE = 1
    widget, addresses = Widget(acme), ["2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"]
    sent = [Visitor(widget, address=each).send("message", text="Hello") for each in addresses]
    assert [each.get("status") for each in sent] == [None, 429, None]


def test_a_caller_over_budget_is_told_to_wait_for_the_next_period(acme, model):
    model.serve(acme)
    acme.api.post("/budgets", {"period": "month", "tokens": 0, "mode": "reject"})
    body = as_openai("Hello", model="chat")
    for api, path in ((acme.api, "/chat"), (Api(acme.api.key, "/v1"), "/chat/completions")):
        most = (end_of("month", today()) - datetime.now(UTC)).total_seconds() + 1
        refused = api.post(path, body)
        least = (end_of("month", today()) - datetime.now(UTC)).total_seconds()
        assert refused.status_code == 429 and least <= int(refused["Retry-After"]) <= most


def test_whoever_guesses_passwords_is_told_how_long_to_wait(database, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    guesses = (Client().post("/admin/login/", {"email": "a@example.com", "password": "b"}) for _ in range(99))
    refused = next(each for each in guesses if each.status_code == 429)
    assert 60 < int(refused["Retry-After"]) <= 3600
