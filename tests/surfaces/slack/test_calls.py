"""The adapter against the fake, with no worker."""

import asyncio
import json
from urllib.parse import urlencode

import pytest

from apps.common import loops
from apps.common.errors import InvalidInput
from apps.jobs.outbox import Postponed
from apps.surfaces.bridge.failures import AccessDenied, NotGenuine, Rejected, Unreachable
from apps.surfaces.bridge.registry import adapter_for
from apps.surfaces.bridge.values import Outgoing, Place, Reply, Request
from apps.surfaces.models import Surface
from tests import loopback
from tests.surfaces.slack.fake import BOT_TOKEN, message, signed, slack, timestamp
from tests.world import eventually

pytestmark = pytest.mark.filterwarnings("ignore:assistant.threads.setStatus is deprecated")


@pytest.fixture
def fake(request, settings):
    with slack(**getattr(request, "param", {})) as serving:
        settings.TENET_ALLOW_HOSTS = serving.addresses
        yield serving
    assert not serving.violations


@pytest.fixture
def adapter(acme, fake):
    created = acme.api.post("/surfaces", {"kind": "slack", "name": "Slack", **fake.fields()})
    with acme.enter():
        made = adapter_for(Surface.objects.get(id=created.json()["id"]))
        assert made.health and all(map(made.secret, fake.fields()["secrets"]))  # As the gateway reads ahead.
        yield made


def send(adapter, channel="D01", *, id="a" * 24, ts="1.1", again=False):
    [body] = adapter.format(Reply("Hello"))
    adapter.send(Outgoing(id, Place(channel, details={"ts": ts}), body, again))


def test_each_failure_says_what_to_do(adapter, fake):
    def refusal(code, **more):
        return loopback.Reply({"ok": False, "error": code, **more})

    moved = loopback.Reply(b"", 307, headers={"Location": f"{fake.url}/api/elsewhere"})
    cases = [
        (refusal("token_revoked"), AccessDenied, "refused the bot token"),
        (refusal("not_in_channel"), Rejected, "Invite the app"),
        (refusal("missing_scope", needed="chat:write"), Rejected, "the scope chat:write"),
        (refusal(f"new_error {BOT_TOKEN}"), Rejected, "new_error"),
        (refusal("internal_error"), Unreachable, "internal_error"),
        (loopback.Reply(b"<html>", content_type="text/html"), Unreachable, "JSON"),
        (moved, Rejected, "redirects"),
        (refusal("ratelimited"), Postponed, None),
    ]
    for number, (reply, failure, words) in enumerate(cases):
        fake.scripted["chat.postMessage"].append(reply)
        with pytest.raises(failure, match=words) as raised:
            send(adapter, f"D0{number}")
        assert BOT_TOKEN not in str(raised.value)
    assert fake.calls.count("chat.postMessage") == len(cases) and "elsewhere" not in fake.calls


def test_connecting_checks_the_token_its_scopes_and_the_address(adapter, fake, settings, monkeypatch):
    with loopback.serving(lambda _: loopback.Reply({})) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        identity = adapter.connect()
    assert (identity.name, identity.advice, proxy.requests) == ("@support (Acme)", "", [])

    fake.scopes.remove("im:history")
    assert "scopes" in adapter.connect().advice
    fake.me = {}
    with pytest.raises(Rejected, match="xoxb-"):
        adapter.connect()
    settings.TENET_ALLOW_HOSTS = []
    with pytest.raises(Rejected, match=r"To use .* TENET_ALLOW_HOSTS"):
        adapter.connect()


def test_a_send_with_no_answer_is_repeated_only_if_it_is_not_found(adapter, fake):
    def when_there_is_room(**options):
        try:
            send(adapter, again=True, **options)
        except Postponed:
            return False
        return True

    fake.answers_to_lose = 1
    with pytest.raises(Unreachable):
        send(adapter)
    send(adapter, again=True)
    assert len(fake.seen()) == 1

    eventually(lambda: when_there_is_room(id="b" * 24))
    assert len(fake.seen()) == 2

    fake.scopes.remove("im:history")
    send(adapter, "D02", again=True)
    assert len(fake.seen(user=2)) == 1


@pytest.mark.parametrize("fake", [{"plan": "unlisted"}], indirect=True)
def test_an_unlisted_app_looks_once_a_minute_and_other_sends_go_on(adapter, fake):
    send(adapter, again=True)
    with pytest.raises(Postponed) as wait:
        send(adapter, "D02", again=True)
    send(adapter, "D03")
    assert wait.value.seconds > 30
    assert [len(fake.seen(user=user)) for user in (1, 2, 3)] == [1, 0, 1]


def test_a_wait_for_another_method_does_not_hold_up_replies(adapter, fake):
    fake.scripted["conversations.history"].append(loopback.Reply({}, 429, headers={"Retry-After": "60"}))
    for _ in range(2):
        with pytest.raises(Postponed):
            send(adapter, again=True)
    send(adapter)
    assert fake.calls.count("conversations.history") == len(fake.seen()) == 1


def test_a_reply_outside_a_thread_ends_the_typing_of_each_message_that_it_answers(adapter, fake):
    for ts in (timestamp(), timestamp()):
        adapter.show_typing(Place("D01", details={"ts": ts}))
    assert list(fake.statuses.values()) == ["is typing…"] * 2
    send(adapter, ts=ts)
    assert list(fake.statuses.values()) == ["", ""]


class Inbox:
    """Stores slowly at first, and fails on the word Full."""

    def __init__(self, when_ready):
        self.stored, self._when_ready = [], when_ready

    async def ready(self):
        await asyncio.to_thread(self._when_ready)

    async def put(self, event):
        text = event.payload["event"]["text"]
        await asyncio.sleep(0.05 if text == "First" else 0)
        if text == "Full":
            raise OSError("The disk is full.")
        self.stored.append(text)


def listen(adapter, inbox):
    loops.run(asyncio.wait_for(adapter.listen(inbox), 30))


@pytest.mark.parametrize("fake", [{"mode": "socket"}], indirect=True)
class TestSocket:
    def test_envelopes_are_stored_in_order_and_only_then_acknowledged(self, adapter, fake, monkeypatch):
        def push():
            eventually(lambda: fake.sockets)
            odd = [{"type": "event_callback", "authorizations": 5}, {"type": "something_new"}]
            pushed.extend(map(fake.push, [message("First"), *odd, message("Second"), message("Full")]))

        pushed, inbox = [], Inbox(push)
        monkeypatch.setenv("HTTPS_PROXY", fake.url)
        with pytest.raises(OSError, match="disk is full"):
            listen(adapter, inbox)

        assert inbox.stored == ["First", "Second"]
        assert fake.acknowledged == set(pushed[:-1])

    def test_what_stops_a_connection_is_named(self, adapter, fake, settings, monkeypatch):
        def turn_off():
            eventually(lambda: fake.sockets)[0].send(
                json.dumps({"type": "disconnect", "reason": "link_disabled"})
            )

        with pytest.raises(Rejected, match="Socket Mode is off"):
            listen(adapter, Inbox(turn_off))

        monkeypatch.setattr("apps.surfaces.slack.socket_mode.PING_SECONDS", 0.2)
        with loopback.serving(lambda _: loopback.Reply(b"", 403)) as firewall:
            settings.TENET_ALLOW_HOSTS = [fake.addresses[0], firewall.address]
            opened = loopback.Reply({"ok": True, "url": f"ws://{firewall.address}/link/"})
            fake.scripted["apps.connections.open"].append(opened)
            with pytest.raises(Unreachable, match="Cannot open a WebSocket"):
                listen(adapter, Inbox(turn_off))

        with pytest.raises(Rejected, match=f"To use {fake.addresses[1]} "):
            listen(adapter, Inbox(turn_off))

        fake.app_token = "another"
        with pytest.raises(AccessDenied, match="app-level token"):
            listen(adapter, Inbox(turn_off))
        assert len(fake.sockets) == 1


@pytest.mark.parametrize("as_form", [False, True])
def test_a_request_is_held_to_the_depth_limit(adapter, as_form):
    def accept(depth, **signing):
        text = json.dumps(message("Hello", more="?")).replace('"?"', "[" * (depth - 2) + "]" * (depth - 2))
        body = (urlencode({"payload": text}) if as_form else text).encode()
        kind = "application/x-www-form-urlencoded" if as_form else "application/json"
        return adapter.accept(Request({"Content-Type": kind, **signed(body, **signing)}, body))

    assert len(accept(64).events) == 1
    for depth in (65, 100_000):
        with pytest.raises(InvalidInput, match="limit of 64 levels"):
            accept(depth)
        with pytest.raises(NotGenuine):
            accept(depth, secret="wrong")
