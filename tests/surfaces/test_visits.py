import gzip
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from apps.common.broker import broker
from apps.conversations.drafts import approve_draft
from apps.conversations.models import Conversation, Customer, Draft, Turn
from apps.desk.hours import set_hours
from apps.desk.schedule import WEEKDAYS
from apps.outcomes.models import Outcome
from apps.surfaces.widget.embedding import is_embedded
from apps.tenants.access import SYSTEM
from apps.tenants.models import Tenant
from tests.surfaces.visitors import Visitor, Widget, signed

QUESTION = "How long do I have to return a bike?"


def test_the_script_is_at_most_20_kb_gzipped():
    response = Client().get("/widget.js", headers={"Accept-Encoding": "gzip"})
    assert b"customElements.define" in gzip.decompress(response.content)
    assert len(response.content) <= 20_000


def test_looking_leaves_no_trace_and_opening_makes_no_record(acme, widget):
    response = widget.look(Origin="https://shop.example.com")
    assert response.status_code == 200 and not response.cookies and not broker().keys("rate.*widget*")
    assert Visitor(widget).send()["messages"] == Visitor(widget, identity=signed()).send()["messages"] == []
    with acme.enter():
        assert not Customer.objects.exists() and not Conversation.objects.exists()


def test_only_another_site_counts_as_embedding(in_acme, widget, settings):
    widget.look()
    widget.look(Origin=settings.TENET_PUBLIC_URL)
    assert not is_embedded()
    widget.look(Origin="https://shop.example.com")
    assert is_embedded()


def test_only_allowed_origins_get_in(widget, settings):
    widget.change(settings={"allowed_origins": ["https://example.com", "https://*.shop.example"]})
    for origin in ("https://example.com", "https://eu.www.shop.example", settings.TENET_PUBLIC_URL):
        assert widget.look(Origin=origin).status_code == 200
        assert Visitor(widget, origin=origin).send()["type"] == "update"
    for origin in (
        *("http://example.com", "https://example.com:8443", "https://example.com.other.example", "null"),
        *("https://www.example.com", "https://shop.example", "https://myshop.example"),
    ):
        assert widget.look(Origin=origin).status_code == 403
        assert Visitor(widget, origin=origin).send()["code"] == "origin-refused"
    assert Visitor(widget, origin="").send()["code"] == "origin-refused"


def test_a_token_opens_only_its_own_conversation(acme, neighbour, widget):
    visitor = Visitor(widget)
    token = visitor.say("Hello")["token"]
    assert Visitor(widget, token=token).history() == ["Hello"]
    for place, offered in [(Widget(acme), token), (Widget(neighbour), token), (widget, token[:-3] + "abc")]:
        assert Visitor(place, token=offered).history() == []


def test_a_cursor_brings_only_what_is_new_and_a_repeat_is_one_message(widget):
    visitor = Visitor(widget)
    cursor = visitor.say("Hello")["cursor"]
    for _ in range(2):
        news = visitor.send("message", text="Thanks", client_id="1", cursor=cursor)
    assert ([m["text"] for m in news["messages"]], news["reset"], news["state"]) == (
        ["Thanks"],
        False,
        "working",
    )
    assert visitor.send(cursor=news["cursor"])["messages"] == []
    for wrong in ("x", cursor + "99", cursor.replace(":", ":-")):
        assert len(visitor.send(cursor=wrong)["messages"]) == 3


def test_a_bad_frame_is_refused_and_nothing_is_stored(acme, widget):
    visitor = Visitor(widget)
    for kind, fields, cause in [
        ("shout", {}, "not valid"),
        ("message", {}, "in 'text'"),
        ("message", {"text": " "}, "empty"),
        ("message", {"text": "a\x00"}, "NUL"),
        ("message", {"text": "\ud800"}, "not valid"),
        ("message", {"text": "a" * 16_001}, "16,000"),
        ("thumb", {"message_id": "1", "helpful": True}, "in 'message_id'"),
        ("rating", {"rating": 5}, "no conversation yet"),
        ("email", {"address": "customer@example.com"}, "no conversation yet"),
    ]:
        assert cause in visitor.send(kind, **fields)["detail"], kind
    assert visitor.send(token="\x00:é", language="\x00", cursor="\x00")["type"] == "update"
    assert Client().post(widget.url, b"\xff{", content_type="text/plain").status_code == 422
    assert acme.api.get("/conversations").json()["count"] == 0


def test_a_widget_that_is_off_or_whose_tenant_is_suspended_takes_nothing(acme, widget):
    other = Widget(acme)
    widget.change(enabled=False)
    assert widget.look().status_code == Visitor(widget).send("message", text="Hello")["status"] == 404
    Tenant.objects.filter(id=acme.tenant.id).update(suspended=True)
    assert other.look().status_code == Visitor(other).send("message", text="Hello")["status"] == 403


@pytest.mark.parametrize(("kind", "fields"), [("message", {"text": "Hi"}), ("rating", {"rating": 3})])
def test_writes_are_limited_by_visitor_address_and_tenant(widget, neighbour, settings, kind, fields):
    settings.TENET_VISITOR_MESSAGES_PER_MINUTE = 1
    settings.TENET_ADDRESS_MESSAGES_PER_MINUTE = 2
    settings.TENET_WIDGET_MESSAGES_PER_MINUTE = 3

    def limit_met(who, address, place=widget):
        reply = Visitor(place, identity=who and signed(who), address=address).send(kind, **fields)
        return reply["detail"].split()[-1] if reply.get("status") == 429 else None

    tries = [("a", "192.0.2.1"), ("a", "192.0.2.2"), ("b", "192.0.2.1"), ("c", "192.0.2.1")]
    tries += [("d", "192.0.2.2"), ("e", "192.0.2.3")]
    assert [limit_met(*each) for each in tries] == [None, "visitor.", None, "address.", None, "tenant."]
    assert limit_met(None, "192.0.2.1", Widget(neighbour)) is None


def test_polling_is_limited_too(widget, settings):
    settings.TENET_ADDRESS_MESSAGES_PER_MINUTE = 1
    assert [Visitor(widget).send().get("status") for _ in range(11)] == [None] * 10 + [429]


def test_a_turn_that_no_worker_takes_ends_in_a_handoff(in_acme, widget):
    visitor = Visitor(widget)
    assert visitor.send("message", text=QUESTION)["state"] == "working"
    Turn.objects.update(deadline=timezone.now())
    news = visitor.send()
    assert news["state"] == "waiting" and "a member of our team" in news["messages"][-1]["text"]


def test_a_held_draft_is_unseen_until_approved_and_then_takes_feedback(in_acme, widget):
    in_acme.learn()
    widget.change(rollout="draft_only")
    visitor = Visitor(widget)
    held = visitor.say(QUESTION)
    assert held["state"] == "held" and "30 days" not in str(held)

    approve_draft(Draft.objects.get(), actor=SYSTEM)
    news = visitor.send()
    answer = news["messages"][-1]
    assert (news["state"], news["may_rate"]) == ("idle", False)
    assert answer["citations"][0].keys() == {"number", "title", "url", "page", "quote"}
    assert Visitor(widget).send("thumb", message_id=answer["id"], helpful=True)["status"] == 404
    assert visitor.send("thumb", message_id=answer["id"], helpful=False)["messages"][-1]["thumb"] is False

    assert visitor.say("Thanks")["may_rate"]
    assert visitor.send("rating", rating=6)["status"] == 422
    assert visitor.send("rating", rating=4, comment="Quick.")["rating"] == 4
    assert Outcome.objects.get().comment == "Quick."


def test_a_greeting_alone_is_not_worth_a_rating(widget):
    assert not Visitor(widget).say("Hello")["may_rate"]


def test_an_address_can_be_left_only_outside_business_hours(in_acme, widget, mailbox):
    visitor = Visitor(widget)
    assert not visitor.say("I want a human")["may_leave_email"]
    assert visitor.send("email", address="customer@example.com")["status"] == 409

    opening = timezone.now() + timedelta(days=3)
    set_hours("UTC", {WEEKDAYS[opening.weekday()]: ["09:00-17:00"]}, actor=SYSTEM)
    news = visitor.send()
    assert news["may_leave_email"] and news["back_at"] == f"{opening.date()}T09:00:00+00:00"
    assert visitor.send("email", address="nonsense")["status"] == 422
    assert visitor.send("email", address="customer@example.com")["email"] == "customer@example.com"
