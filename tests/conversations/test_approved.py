"""Approved answers. No test here drains the indexing queue after writing one, unless it says so."""

import pytest

from apps.conversations.handoffs import reply_as_staff
from apps.conversations.inbound import ask
from apps.conversations.models import Turn
from apps.jobs.runner import drain
from apps.sources.values import Utterance
from apps.tenants.access import SYSTEM
from tests.scripted import drafts

QUESTION = "How long do I have to return a bike?"
ANSWER = "Over the holidays you have 45 days to return a bike. Keep the box."

pytestmark = pytest.mark.usefixtures("in_acme")


def turn_for(question=QUESTION, **options):
    turn = ask(question, surface="api", actor=SYSTEM, **options)
    drain("turns")
    return Turn.objects.get(id=turn.id)


def reply_to(question=QUESTION, **options):
    return turn_for(question, **options).reply.text


def write(api, question=QUESTION, answer=ANSWER, **fields):
    response = api.post("/approved-answers", {"question": question, "answer": answer, **fields})
    assert response.status_code == 201, response.text
    return response.json()


def test_it_takes_precedence_from_the_next_turn_until_it_is_deleted(in_acme):
    in_acme.learn()
    assert "30 days" in reply_to()
    agent = in_acme.api_as("agent")
    written = write(agent)
    reply = turn_for("how many days do i have to return my bike").reply
    assert reply.text == f"{ANSWER} [1]"
    assert [(each["document_id"], each["quote"]) for each in reply.citations] == [
        (written["document_id"], ANSWER)
    ]
    agent.call("PATCH", f"/approved-answers/{written['id']}", {"answer": "You have 50 days."})
    assert reply_to() == "You have 50 days. [1]"
    assert agent.delete(f"/approved-answers/{written['id']}").status_code == 204
    drain()
    assert "30 days" in reply_to()


@pytest.mark.parametrize(
    "question", ["How long do I have to return a helmet?", "What does it cost to return a bike?"]
)
def test_a_near_miss_does_not_get_it(in_acme, question):
    write(in_acme.api)
    assert turn_for(question).result == "handed_off"


def test_a_follow_up_finds_it(in_acme):
    write(in_acme.api, "Is the battery covered by the warranty?", "The battery is covered for two years.")
    history = [Utterance("user", "Tell me about the battery"), Utterance("assistant", "It holds 500 Wh.")]
    assert "two years" in reply_to("Is it covered by the warranty?", history=history)


@pytest.mark.parametrize(
    ("question", "answer", "sent"),
    [
        ("Who are you?", "I am the shop's assistant.", None),
        ("Is it free?", "Yes.", None),
        ("返品できますか？", "30日以内なら返品できます。", None),
        (
            "How do I pair it?",
            "Do this:\n\n1. Hold the button.\n2. Open the app.",
            "Do this:\n1. Hold the button.\n2. Open the app.",
        ),
        ("What are the prices?", "| Plan | Price |\n|---|---|\n| Basic | €9 |", "Plan: Basic; Price: €9."),
        (
            "Where is my parcel?",
            "See [tracking](https://a.example/t). Still lost? Write to us.",
            "See tracking (https://a.example/t). Still lost? Write to us.",
        ),
    ],
)
def test_it_is_sent_whole(in_acme, question, answer, sent):
    write(in_acme.api, question, answer)
    assert reply_to(question).partition(" [1]")[0] == (sent or answer)


def test_no_model_rewords_it_and_a_related_question_shows_it_first(in_acme, model):
    in_acme.learn()
    write(in_acme.api)
    model.will(draft=drafts(action="handoff"))
    model.serve(in_acme, "answer")
    assert ANSWER in reply_to() and not model.calls()
    drain("indexing")
    turn_for("Can I return a bike after 35 days, and do I need the box?")
    first_source = model.calls("draft")[0]["messages"][1]["content"].splitlines()[1]
    assert ANSWER in first_source and '"approved": true' in first_source


def test_scopes_decide_who_gets_which(in_acme):
    write(in_acme.api, answer="Members have 60 days.", scopes=["members"])
    assert turn_for().result == "handed_off"
    write(in_acme.api)
    assert "60 days" in reply_to(scopes=["members"]) and "45 days" in reply_to()
    agent = in_acme.api_as("agent")
    assert agent.get("/approved-answers").json()["count"] == 1
    assert (
        agent.post("/approved-answers", {"question": "A?", "answer": "B.", "scopes": ["members"]}).status_code
        == 403
    )


def test_one_from_a_conversation_is_reviewed_first_and_inherits_its_scopes(in_acme):
    conversation = turn_for(scopes=["members"]).conversation
    staff_reply = reply_as_staff(conversation, "Hi Sam, members have 60 days.", actor=SYSTEM)
    agent = in_acme.api_as("agent", ["members"])
    draft = agent.post(f"/conversations/{conversation.id}/messages/{staff_reply.id}/approved-answer").json()
    assert (draft["status"], draft["question"], draft["scopes"]) == ("draft", QUESTION, ["members"])
    drain()
    assert turn_for(scopes=["members"]).result == "handed_off"
    assert (
        in_acme.api.call("PATCH", f"/documents/{draft['document_id']}", {"enabled": True}).status_code == 409
    )

    path = f"/approved-answers/{draft['id']}"
    assert agent.call("PATCH", path, {"scopes": []}).status_code == 403
    assert agent.call("PATCH", path, {"answer": "Members have 60 days."}).json()["status"] == "draft"
    assert agent.post(f"{path}/approve").json()["status"] == "approved"
    assert reply_to(scopes=["members"]) == "Members have 60 days. [1]"
    assert turn_for().result == "handed_off"


def test_only_a_staff_reply_can_become_one(in_acme):
    turn = turn_for()
    path = f"/conversations/{turn.conversation_id}/messages/{turn.message_id}/approved-answer"
    assert in_acme.api.post(path).status_code == 422


@pytest.mark.parametrize(
    ("question", "answer", "status"),
    [
        (QUESTION.upper(), "Another.", 409),
        (" ", "Yes.", 422),
        ("Why?", "\x00", 422),
        ("Why?", "a" * 4001, 413),
    ],
)
def test_a_bad_one_is_refused_and_leaves_nothing(in_acme, question, answer, status):
    write(in_acme.api)
    assert (
        in_acme.api.post("/approved-answers", {"question": question, "answer": answer}).status_code == status
    )
    assert in_acme.api.get("/approved-answers").json()["count"] == 1
    assert in_acme.api.get("/documents").json()["count"] == 0
