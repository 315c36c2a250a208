import time

import jwt
from django.utils import timezone

from apps.surfaces.models import Surface
from tests.surfaces.visitors import SECRET, Visitor, Widget, signed

QUESTION = "How long do I have to return a bike?"


def test_an_identity_has_its_history_on_any_device_and_nobody_else_has(acme, widget):
    laptop = Visitor(widget, identity=signed(42, name="Test Customer", email="customer@example.com"))
    laptop.say("Hello")
    phone = Visitor(widget, identity=signed("42"))
    phone.say("Thanks")
    assert laptop.history() == phone.history() == ["Hello", "Thanks"]
    [conversation] = acme.api.get("/conversations").json()["items"]
    assert {"external_id": "42", "name": "Test Customer"}.items() <= conversation["customer"].items()

    assert Visitor(widget, token=laptop.fields["token"]).history() == []
    assert Visitor(widget, token=laptop.fields["token"], identity=signed("43")).history() == []
    assert Visitor(Widget(acme, secrets={"signing_secret": SECRET}), identity=signed("42")).history() == []


def test_scopes_open_documents_and_history_needs_every_scope_that_it_had(acme, widget):
    acme.learn(scopes=["members"])
    assert Visitor(widget).say(QUESTION)["state"] == "waiting"
    Visitor(widget, identity=signed()).say("Hello")

    member = Visitor(widget, identity=signed(scopes=["members"]))
    news = member.say(QUESTION)
    assert "30 days" in news["messages"][-1]["text"]
    assert member.history() == ["Hello", QUESTION]

    lapsed = Visitor(widget, identity=signed(scopes=["newsletter"]), token=news["token"])
    seen = lapsed.send(cursor=news["cursor"])
    assert seen["reset"] and "30 days" not in str(seen) and lapsed.history() == ["Hello"]
    assert lapsed.send("thumb", message_id=news["messages"][-1]["id"], helpful=True)["status"] == 404
    assert "30 days" not in str(lapsed.say(QUESTION))


def test_what_was_typed_before_signing_in_is_shown_but_not_vouched_for(acme, widget):
    visitor = Visitor(widget)
    visitor.say("Hello")
    visitor.fields["identity"] = signed()
    visitor.say("Thanks")
    assert visitor.history() == ["Hello", "Thanks"]
    assert Visitor(widget, identity=signed()).history() == ["Thanks"]
    listed = acme.api.get("/conversations").json()["items"]
    assert {each["subject"]: each["customer"]["external_id"] for each in listed} == {
        "Hello": "",
        "Thanks": "customer-1",
    }


def test_signing_in_does_not_cut_off_a_talk_with_staff(acme, widget):
    visitor = Visitor(widget)
    visitor.say("I want a human")
    [handoff] = acme.api.get("/handoffs").json()["items"]
    acme.api.post(f"/handoffs/{handoff['id']}/reply", {"text": "Here I am."})
    visitor.fields["identity"] = signed(scopes=["members"])
    assert visitor.say("Are you still there?")["state"] == "with_staff"
    assert acme.api.get("/conversations").json()["count"] == 1


def test_a_bad_identity_is_refused_with_its_cause_and_is_not_taken_for_anonymous(acme, widget):
    soon = int(time.time()) + 60
    for identity, cause in [
        ("nonsense", "not a valid JWT"),
        (signed(secret="x" * 32), "not signed with this widget's secret"),
        (jwt.encode({"sub": "1", "exp": soon}, None, "none"), "HS256"),
        (jwt.encode({"sub": "1"}, SECRET), "exp"),
        (jwt.encode({"exp": soon}, SECRET), "sub"),
        (signed(seconds=-60), "expired"),
        (signed(exp=soon * 1000), "in seconds"),
        (signed(exp=[]), "not a valid JWT"),
        (signed(exp=float("inf")), "not a valid JWT"),
        (signed(aud="another service"), "audience"),
        (signed(" "), "empty"),
        (signed(True), "'sub'"),
        (signed(name="a\x00"), "NUL"),
        (signed(scopes="members"), "'scopes'"),
    ]:
        refused = Visitor(widget, identity=identity).send("message", text="Hello")
        assert refused.get("code") == "identity-refused" and cause in refused["detail"], (cause, refused)
    assert "no signing secret" in Visitor(Widget(acme), identity=signed()).send()["detail"]
    assert acme.api.get("/conversations").json()["count"] == 0


def test_anonymous_visitors_can_be_turned_away(widget):
    widget.change(settings={"allow_anonymous": False})
    assert Visitor(widget).send("message", text="Hello")["code"] == "identity-required"
    assert Visitor(widget, identity=signed()).say("Hello")["messages"]


def test_rotation_ends_the_old_secret_at_once_or_after_a_day(acme, widget):
    def rotate(**body):
        return acme.api.post(f"{widget.path}/signing-secret", body).json()["signing_secret"]

    def working(*secrets):
        return [Visitor(widget, identity=signed(secret=each)).send()["type"] == "update" for each in secrets]

    second = rotate(keep_previous=True)
    assert working(SECRET, second) == [True, True]
    with acme.enter():
        Surface.objects.update(previous_secrets_until=timezone.now())
    assert working(SECRET, second) == [False, True]
    third = rotate(keep_previous=True)
    fourth = rotate()
    assert working(second, third, fourth) == [False, False, True]
    widget.change(secrets={"signing_secret": ""})
    assert working(fourth) == [False] and acme.api.get("/secrets").json()["count"] == 0
