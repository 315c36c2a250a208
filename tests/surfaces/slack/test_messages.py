"""What comes in and what goes out, with no database."""

import json
import random
from pathlib import Path

import pytest
from pydantic import ValidationError

from apps.surfaces.bridge.failures import NotGenuine
from apps.surfaces.bridge.values import Button, Person, Place, Reply, Request, Said, Source
from apps.surfaces.slack import events, markup
from apps.surfaces.slack.adapter import SCOPES
from apps.surfaces.slack.bolt import Receiver
from apps.surfaces.slack.formatting import messages_of
from apps.surfaces.slack.settings import SlackSettings
from tests.platforms.common import RESERVED
from tests.surfaces.slack.fake import BOT, SIGNING_SECRET, TEAM, as_mention, message, shown, signed

BUTTONS = (Button("👍", "up:1"), Button("x" * 100, "person:1"))
ODD_BODIES = [b"", b"{", b"payload=[]", b"payload=5", b"ssl_check=1", b'{"event": 5}', b'{"a":' * 50]
ODD_BODIES += [b'{"type": "block_actions", "actions": []}', b'{"type": "event_callback", "event": null}']


def take(body, headers):
    return Receiver(SIGNING_SECRET).take_request(Request(headers, body))


def read(payload):
    event = events.event_of(payload)
    return event and events.read(json.loads(json.dumps(event.payload)), bot_user=BOT, team=TEAM)


def seen(reply):
    return [shown(**body) for body in messages_of(reply)]


@pytest.mark.parametrize("signing", [{"secret": "another"}, {"age": 330}, {"age": -330}, {"age": -(10**400)}])
def test_a_wrong_or_stale_signature_is_refused(signing):
    body = json.dumps(message("Hello")).encode()
    assert len(take(body, signed(body, age=270)).events) == 1
    with pytest.raises(NotGenuine):
        take(body, signed(body, **signing))


@pytest.mark.parametrize(
    "body", [*ODD_BODIES, b"[" * 5000, b"\xff", b'{"type": "url_verification"}'], ids=lambda b: b[:12]
)
def test_nothing_is_answered_without_its_own_signature(body):
    for headers in ({}, signed(b"another body")):
        with pytest.raises(NotGenuine):
            take(body, headers)


@pytest.mark.parametrize("body", ODD_BODIES, ids=lambda body: body[:12])
def test_a_genuine_request_of_an_odd_shape_is_acknowledged(body):
    receipt = take(body, signed(body))
    assert (receipt.events, receipt.answer) == ([], {})


def test_the_machines_own_slack_credentials_are_not_used(monkeypatch):
    for name in ("SIGNING_SECRET", "BOT_TOKEN", "CLIENT_ID", "CLIENT_SECRET"):
        monkeypatch.setenv(f"SLACK_{name}", "the-machines")
    body = json.dumps(message("Hello")).encode()
    assert len(take(body, signed(body)).events) == 1
    with pytest.raises(NotGenuine):
        take(body, signed(body, secret="the-machines"))


def test_both_events_of_a_mention_are_one_message_and_keep_no_token():
    said = message("Hello", room=1)
    ts = said["event"]["ts"]
    assert events.event_of(said) == events.event_of(as_mention(said))
    assert said["token"] not in str(events.event_of(said))
    assert read(said) == Said(ts, Place("C01", ts, True, {"ts": ts}), Person("U01"), "Hello")


def test_open_talk_in_a_channel_is_not_even_stored():
    assert events.event_of(message("Lunch?", room=1, addressed=False)) is None


@pytest.mark.parametrize(
    ("text", "thread", "heard"),
    [
        ("And sale items?", "1.1", ("And sale items?", True)),
        (f"<@{BOT}|support>: and sale items?", "1.1", ("and sale items?", False)),
        (f"<@U02> <@{BOT}> will know", None, ("@U02 will know", False)),
        ("<@U02> do you know?", "1.1", None),
        ("Ask <@U02>", None, None),
        (f"&lt;@{BOT}&gt; <@{BOT}2>", None, None),
    ],
)
def test_who_a_message_in_a_channel_is_for(text, thread, heard):
    said = read(message(text, room=1, addressed=False, thread_ts=thread))
    assert (said and (said.text, said.only_if_known)) == heard


@pytest.mark.parametrize(
    ("marked_up", "plain"),
    [
        ("a &lt;b&gt; &amp;amp; &amp;lt; &copy", "a <b> &amp; &lt; &copy"),
        ("<https://example.com/?a=1&amp;b=2>", "https://example.com/?a=1&b=2"),
        ("<http://example.com|example.com>", "example.com"),
        ("<https://example.com/x|this page>", "this page (https://example.com/x)"),
        ("<mailto:customer@example.com|customer@example.com>", "customer@example.com"),
        ("<tel:5550100|555-0100>", "555-0100"),
        ("<@U02> <#C01|general> <#C02|> <!here> <!subteam^S1|@team>", "@U02 #general #C02 @here @team"),
        ("<!date^1392734382^{date}|18 February>", "18 February"),
    ],
)
def test_slacks_markup_becomes_plain_text(marked_up, plain):
    assert markup.plain(marked_up) == plain


def test_notifications_get_the_whole_text_and_ping_nobody():
    reply = Reply(RESERVED, (Source(1, "<!here>", "", "<@U02>"),), BUTTONS, author="<!channel>")
    [body] = messages_of(reply)
    assert markup.plain(body["text"]) == f"<!channel>\n\n{RESERVED}\n\n[1] <!here>\n<@U02>"
    assert not shown(**body).pings


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("See https://example.com/a.", "https://example.com/a"),
        ("(see https://example.com/a_(b)).", "https://example.com/a_(b)"),
        ("See https://example.com/a.[1]", "https://example.com/a"),
        ("https://example.com/返品。次に", "https://example.com/返品"),
    ],
)
def test_an_address_is_a_link_without_the_punctuation_round_it(text, address):
    assert [(each.text, each.links) for each in seen(Reply(text))] == [(text, [address])]


@pytest.mark.parametrize("seed", range(8))
def test_a_long_reply_of_any_characters_fits_and_loses_nothing(seed):
    chance = random.Random(seed)
    words = ["&", "<", "😀", "日本語", '"\\', "\x01", "http://a.b ", "word ", "\n"]
    text = "".join(chance.choices([words[seed], chance.choice(words)], k=4000))
    sources = [Source(n, "😀" * 150, "https://example.com/" + "é" * 980, "&" * 400) for n in range(seed)]

    parts = seen(Reply(text, tuple(sources), BUTTONS, author="Support team"))

    expected = "".join(["Support team", text, *(f"[{s.number}]{s.title}{s.quote}" for s in sources)])
    assert "".join("".join(each.text for each in parts).split()) == "".join(expected.split())
    assert [each.buttons for each in parts] == [[]] * (len(parts) - 1) + [["up:1", "person:1"]]


def test_a_marketplace_app_cannot_use_a_socket():
    with pytest.raises(ValidationError, match="cannot use Socket Mode"):
        SlackSettings(mode="socket", plan="marketplace")


def test_the_manifest_asks_for_the_scopes_that_tenet_checks():
    page = (Path(__file__).parents[3] / "docs/reference/chat-apps.md").read_text("utf-8")
    manifest = json.loads(page.partition("```json")[2].partition("```")[0])
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == SCOPES
