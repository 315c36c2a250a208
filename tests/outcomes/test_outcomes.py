import pytest

from apps.common.errors import Conflict, Forbidden
from apps.conversations.handoffs import close_handoff, reply_as_staff
from apps.conversations.inbound import post_message
from apps.conversations.models import Conversation
from apps.jobs.models import Job
from apps.outcomes import tracking
from apps.outcomes.feedback import give_thumb, rate, rating_of, thumbs_of
from apps.outcomes.models import Outcome, TurnTally
from apps.tenants.access import SYSTEM, VISITOR
from apps.tenants.models import Event, Role
from tests.outcomes.steps import events, exchange, outcome, say, start, wait


@pytest.fixture
def conversation(in_acme):
    return start()


def test_a_real_answer_is_assumed_after_24_quiet_hours_and_reversed_if_they_come_back(in_acme, conversation):
    in_acme.learn()
    assert say(conversation, "How long do I have to return a bike?").result == "answered"
    assert TurnTally.objects.values_list("turns", "drafts", "drafts_stopped").get() == (1, 1, 0)
    wait(hours=23, minutes=59)
    assert outcome(conversation) == "open"
    wait(minutes=1)
    assert outcome(conversation) == "assumed"
    assert not Job.objects.filter(kind="outcomes.settle").exists()

    say(conversation, "Are returns free within the EU?")
    assert outcome(conversation) == "open"
    wait(hours=24)
    assert events() == ["resolved", "reopened", "resolved"]
    assert Event.objects.get(name="outcome.reopened").data == {
        "conversation_id": str(conversation.id),
        "customer_id": str(conversation.customer_id),
        "outcome": "open",
        "resolution": None,
        "previous": "resolved",
        "previous_resolution": "assumed",
    }


@pytest.mark.parametrize(
    "confirm",
    [
        lambda reply: give_thumb(reply, True, actor=VISITOR),
        lambda reply: rate(reply.conversation, 4, actor=VISITOR),
        lambda reply: say(reply.conversation, "Thanks, that worked!"),
    ],
    ids=["thumb", "rating", "thanks"],
)
def test_the_customer_confirms_until_they_ask_again(conversation, confirm):
    confirm(exchange(conversation))
    say(conversation, "bye")
    assert (outcome(conversation), events()) == ("confirmed", ["resolved"])
    exchange(conversation, "And for helmets?")
    assert outcome(conversation) == "open"
    wait(hours=24)
    assert outcome(conversation) == "assumed"


def test_politeness_confirms_nothing(conversation):
    exchange(conversation)
    for text in ("No thanks", "ok", "nein danke", "thanks 👎"):
        assert say(conversation, text).result == "smalltalk"
    assert events() == []


def test_praise_with_no_answer_is_no_resolution(conversation):
    give_thumb(say(conversation, "hello").reply, True, actor=VISITOR)
    exchange(conversation, result="clarified")
    say(conversation, "thanks")
    rate(conversation, 5, actor=VISITOR)
    wait(hours=24)
    assert events() == ["abandoned"]


@pytest.mark.parametrize("result", ["clarified", "blocked"])
def test_an_earlier_answer_does_not_resolve_a_later_question(conversation, result):
    exchange(conversation)
    exchange(conversation, result=result)
    wait(hours=24)
    assert outcome(conversation) == "abandoned"


def test_a_question_whose_turn_never_ran_is_not_resolved(conversation):
    exchange(conversation)
    post_message(conversation, "And for helmets?", actor=SYSTEM)
    wait(hours=24)
    assert outcome(conversation) == "abandoned"


@pytest.mark.parametrize(
    "complain",
    [
        lambda reply: give_thumb(reply, False, actor=VISITOR),
        lambda reply: rate(reply.conversation, 2, actor=VISITOR),
    ],
    ids=["thumb", "rating"],
)
def test_a_complaint_is_never_an_assumed_resolution(conversation, complain):
    reply = exchange(conversation)
    wait(hours=24)
    complain(reply)
    assert events() == ["resolved", "abandoned"]
    say(conversation, "thanks")
    assert outcome(conversation) == "open"
    better = exchange(conversation)
    wait(hours=24)
    assert outcome(conversation) == "abandoned"
    give_thumb(better, True, actor=VISITOR)
    assert outcome(conversation) == "confirmed"


@pytest.mark.parametrize(
    "hand_off",
    [
        lambda each: say(each, "I want to talk to a person"),
        lambda each: reply_as_staff(each, "Hi", actor=SYSTEM),
    ],
    ids=["asked", "stepped in"],
)
def test_a_handoff_is_never_a_resolution(conversation, hand_off):
    exchange(conversation)
    hand_off(conversation)
    close_handoff(conversation.handoffs.get(), actor=SYSTEM)
    give_thumb(exchange(conversation), True, actor=VISITOR)
    wait(hours=24)
    assert (outcome(conversation), events()) == ("handed_off", ["handed_off"])


def test_one_job_settles_every_quiet_conversation_in_rounds(in_acme, monkeypatch):
    monkeypatch.setattr(tracking, "_SETTLED_IN_A_ROUND", 2)
    for _ in range(5):
        exchange(start())
    assert Job.objects.filter(kind="outcomes.settle").count() == 1
    wait(hours=24)
    assert events() == ["resolved"] * 5


def test_a_trial_leaves_no_trace(conversation):
    Conversation.objects.update(is_trial=True)
    with pytest.raises(Conflict):
        give_thumb(say(conversation, "hello").reply, True, actor=SYSTEM)
    assert not (Outcome.objects.exists() or TurnTally.objects.exists() or events())


def test_later_feedback_replaces_earlier_and_a_repeat_is_no_event(conversation):
    reply = exchange(conversation)
    for helpful, rating in ((True, 5), (True, 5), (False, 1)):
        give_thumb(reply, helpful, actor=VISITOR)
        rate(conversation, rating, "private words", actor=VISITOR)
    assert (thumbs_of(conversation), rating_of(conversation)) == ({reply.id: False}, 1)
    assert Outcome.objects.values_list("thumbs_up", "thumbs_down").get() == (0, 1)
    assert events("feedback.") == ["thumb", "rated"] * 2
    assert "private words" not in str(list(Event.objects.values()))


def test_feedback_by_rest(in_acme, conversation):
    api, path = in_acme.api_as(Role.AGENT), f"/conversations/{conversation.id}"
    assert api.get(f"{path}/outcome").json()["outcome"] == "open"
    assert api.call("PUT", f"{path}/rating", {"rating": 5}).status_code == 409
    reply, question = exchange(conversation), conversation.messages.first()
    thumbed = api.call("PUT", f"{path}/messages/{reply.id}/thumb", {"helpful": True}).json()
    assert (thumbed["outcome"], thumbed["resolution"], thumbed["lead"]) == ("resolved", "confirmed", None)
    assert api.call("PUT", f"{path}/rating", {"rating": 5, "comment": "Quick"}).json()["comment"] == "Quick"
    assert api.get("/outcomes?outcome=resolved&rating=5").json()["count"] == 1
    assert api.get("/outcomes?resolution=assumed").json()["count"] == 0
    for where, body, status in [
        (f"messages/{question.id}/thumb", {"helpful": True}, 422),
        (f"messages/{reply.id}/thumb", {"helpful": "maybe"}, 422),
        *(("rating", {"rating": bad}, 422) for bad in (0, 6, 4.5, True, "5", None)),
        ("rating", {"rating": 3, "comment": "\x00"}, 422),
        ("rating", {"rating": 3, "comment": "x" * 2001}, 413),
    ]:
        assert api.call("PUT", f"{path}/{where}", body).status_code == status, body
    assert rating_of(conversation) == 5


def test_feedback_obeys_tenants_and_scopes(in_acme, neighbour):
    conversation = start(scopes=["partners"])
    reply, path = exchange(conversation), f"/conversations/{conversation.id}"
    for api in (neighbour.api, in_acme.api_as(Role.AGENT)):
        assert api.call("PUT", f"{path}/rating", {"rating": 1}).status_code == 404
        assert api.call("PUT", f"{path}/messages/{reply.id}/thumb", {"helpful": False}).status_code == 404
        assert api.get("/outcomes").json()["count"] == 0
    with pytest.raises(Forbidden):
        give_thumb(reply, False, actor=VISITOR)
