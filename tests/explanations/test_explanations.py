"""The verifier and the local models are real. Where a model writes, it is scripted."""

from datetime import timedelta

import pytest
from django.utils import timezone

from apps.conversations.models import Conversation, Handoff
from apps.explanations.playground import PRUNE
from apps.gaps.models import Unanswered
from apps.prompts.models import Prompt
from apps.tenants.models import Event, Role
from tests.scripted import drafts, fails

QUESTION = "How long do I have to return a bike?"
WINDOW = "You can return any bike within 30 days of delivery."
WRONG = drafts(("You can return any bike within 60 days of delivery.", WINDOW))
RIGHT = drafts(("Any bike can be sent back within thirty days of delivery.", WINDOW))


@pytest.fixture
def document(worker, acme):
    return acme.learn()


def explained(api, question=QUESTION, **fields):
    turn = api.post("/ask", {"question": question, **fields}).json()
    return api.get(f"/turns/{turn['id']}/explanation").json()


def step(why, stage):
    return next(each for each in why["steps"] if each["stage"] == stage)


def test_a_local_answer_shows_each_ranking_and_its_evidence_in_place(acme, document):
    why = explained(acme.api)
    assert [each["stage"] for each in why["steps"]] == ["screen", "intent", "retrieve", "draft", "verify"]
    rankings = step(why, "retrieve")["rankings"]
    assert [each["name"] for each in rankings] == ["keyword", "dense", "fused", "reranked"]
    assert WINDOW in rankings[-1]["passages"][0]["text"] and rankings[-1]["passages"][0]["place"] == 1
    found = step(why, "verify")["claims"][0]["evidence"][0]
    assert (found["title"], found["quote"]) == ("Returns", WINDOW)
    assert found["after"].startswith(" Returns are free") and "#" not in found["before"] + found["after"]
    assert (float(why["usd"]), why["calls"]) == (0, [])
    assert why["ms"] >= sum(each["ms"] for each in why["steps"])


def test_a_repair_shows_the_failed_claim_the_prompt_and_the_cost(acme, document, model):
    model.serve(acme, "answer", provider={"prices": {"small": {"input": 1000, "output": 2000}}})
    model.will(draft=[WRONG, RIGHT])
    why = explained(acme.api)
    stopped, repair, passed = why["steps"][-3:]
    assert (stopped["failed"], repair["stage"], passed["failed"]) == (True, "repair", False)
    assert "60" in stopped["claims"][0]["reason"] and "60" in stopped["critique"][0]
    assert [call["prompt_name"] for call in why["calls"]] == ["tenet.answer"] * 2 + [
        "tenet.check",
        "tenet.judge",
    ]
    assert float(why["usd"]) == pytest.approx(4 * 0.04)


def test_a_model_that_fails_is_named_as_the_cause(acme, document, model):
    model.serve(acme, "answer")
    model.will(draft=fails(500))
    why = explained(acme.api)
    assert step(why, "draft")["failed"] and "fake/small" in step(why, "draft")["error"]
    assert why["result"] == "answered"


def test_whoever_takes_over_sees_the_rejected_draft_as_text(acme, document, model):
    model.serve(acme, "answer")
    model.will(draft=drafts(("Renting costs 9 euros & <b onclick=x", WINDOW)))
    why = explained(acme.api, "What does it cost to rent a bike?")
    console = acme.console_as(Role.AGENT)
    whole = console.get(acme.console_path(f"turns/{why['turn_id']}/")).text
    brief = console.get(
        acme.console_path(f"desk/?handoff={acme.api.get('/handoffs').json()['items'][0]['id']}")
    ).text
    assert "The draft that was not sent" in brief
    for page in (whole, brief):
        assert "why-claim failed" in page and "9 euros &amp; &lt;b onclick" in page


def test_words_that_were_since_withdrawn_are_not_looked_up(acme, document):
    turn_id = explained(acme.api)["turn_id"]
    assert acme.api.call("PATCH", f"/documents/{document.id}", {"scopes": ["managers"]}).status_code == 200
    shown = acme.api_as(Role.AGENT).get(f"/turns/{turn_id}/explanation")
    assert "Refunds reach" not in shown.text
    assert "Refunds reach" in acme.api.get(f"/turns/{turn_id}/explanation").text
    acme.api.delete(f"/documents/{document.id}")
    assert "Refunds reach" not in acme.api.get(f"/turns/{turn_id}/explanation").text


def test_a_turn_takes_its_conversations_scopes(acme, document):
    path = f"/turns/{explained(acme.api, scopes=['trade'])['turn_id']}/explanation"
    assert acme.api_as(Role.AGENT).get(path).status_code == 404
    assert acme.api_as(Role.VIEWER, ["trade"]).get(path).status_code == 200
    assert (
        acme.api_as(Role.AGENT).post("/playground", {"question": "Hi", "scopes": ["trade"]}).status_code
        == 403
    )


def test_the_playground_leaves_no_mark_on_the_desk_or_the_figures(acme, document):
    why = acme.api.post("/playground", {"question": "Can I rent a bike?"}).json()
    assert (why["result"], why["reason"]) == ("handed_off", "no_answer")
    assert acme.api.get("/conversations").json()["count"] == 0
    with acme.enter():
        assert not (Handoff.objects.exists() or Unanswered.objects.exists() or Event.objects.exists())


def test_an_unpublished_prompt_is_used_in_the_playground_alone(acme, document, model):
    body = {"question": QUESTION, "prompt_versions": {"tenet.answer": 1}}
    assert (
        acme.api.post("/prompts", {"name": "tenet.answer", "system": "Write like a poet."}).status_code == 201
    )
    assert "No model is routed" in acme.api.post("/playground", body).json()["detail"]
    model.serve(acme, "answer")
    model.will(draft=RIGHT)
    call = acme.api.post("/playground", body).json()["calls"][0]
    assert (call["prompt_origin"], call["prompt_version"]) == ("tenant", 1)
    explained(acme.api)
    assert ["poet" in each["messages"][0]["content"] for each in model.calls("draft")] == [True, False]
    assert acme.api_as(Role.AGENT).post("/playground", body).status_code == 403
    for versions in ({"tenet.answer": 9}, {"other": 1}, {"tenet.answer": 10**30}):
        assert acme.api.post("/playground", body | {"prompt_versions": versions}).status_code == 422


def test_the_playground_takes_follow_ups_and_repeats_a_customers_turn(acme, document):
    console, path = acme.console_as(Role.AGENT), acme.console_path("playground/")
    first = console.post(path, {"question": QUESTION}).url
    second = console.get(console.post(first, {"question": "Is it free?", "follow_up": ""}).url)
    assert second.context["earlier"][0].text == QUESTION
    again = f"{path}?again={second.context['turn'].id}"
    assert console.get(again).context["form"].initial["question"] == "Is it free?"
    assert len(console.get(console.post(again, {"question": "Is it free?"}).url).context["earlier"]) == 2
    assert "limit" in console.post(path, {"question": "x" * 16_001}).text
    assert console.get(f"{path}?turn=%00").status_code == 404


def test_a_held_reply_is_shown_apart_from_what_the_customer_was_told(acme, document):
    [surface] = [each for each in acme.api.get("/surfaces").json()["items"] if each["kind"] == "api"]
    acme.api.call("PATCH", f"/surfaces/{surface['id']}", {"rollout": "draft_only"})
    why = explained(acme.api)
    assert WINDOW in why["draft"] and WINDOW not in why["reply"]
    assert (
        "Held for staff"
        in acme.console_as(Role.AGENT).get(acme.console_path(f"turns/{why['turn_id']}/")).text
    )


def test_only_old_playground_turns_are_deleted(acme, document):
    real = explained(acme.api)["conversation_id"]
    acme.api.post("/playground", {"question": "Hi"})
    with acme.enter():
        Conversation.objects.update(updated_at=timezone.now() - timedelta(days=31))
    recent = acme.api.post("/playground", {"question": "Hi"}).json()["conversation_id"]
    with acme.enter():
        PRUNE.handler()
        assert {str(each.id) for each in Conversation.objects.all()} == {real, recent}


@pytest.mark.parametrize(("name", "is_offered"), [("tenet.answer", True), ("greeting", False)])
def test_a_prompt_of_the_turn_leads_to_the_playground(acme, name, is_offered):
    acme.api.post("/prompts", {"name": name, "system": "Write like a poet."})
    with acme.enter():
        path = acme.console_path(f"prompts/prompt/{Prompt.objects.get().pk}/change/")
    console = acme.console_as(Role.ADMIN)
    links = console.get(path).context["other_links"]
    chosen = [console.get(url).context["form"]["prompt"].value() for _, url in links]
    assert chosen == (["tenet.answer:1"] if is_offered else [])
