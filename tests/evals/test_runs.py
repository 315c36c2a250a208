from datetime import timedelta
from xml.etree import ElementTree

import pytest
from django.utils import timezone

from apps.conversations.models import Conversation, Handoff, Turn
from apps.evals import observing, running, runs
from apps.evals.models import CaseRun
from apps.inference.models import CachedReply
from apps.jobs.models import Job
from apps.jobs.runner import drain, run_next
from apps.outcomes.models import Outcome
from apps.prompts.built_in import sync_built_in_prompts
from apps.tenants.models import ApiKey, Event, Role
from tests.evals.testing import QUOTE, RETURN, UNKNOWN, made, new_set, report_of, run, upload
from tests.scripted import drafts, fails, proposes
from tests.world import eventually

PRICED = {"prices": {"small": {"input": 1000, "output": 1000}}}


@pytest.fixture
def acme(acme):
    acme.learn()
    return acme


def test_a_run_takes_real_turns_and_leaves_the_desk_and_outcomes_alone(acme):
    follow_up = {"question": "And is it free?", "contains": "free within the EU"}
    report = run(acme, new_set(acme, {"turns": [RETURN, follow_up]}, UNKNOWN))

    assert (report["status"], report["done"], report["summary"]["passed"]["hits"]) == ("passed", 2, 2)
    assert report["summary"]["results"] == {"answered": 2, "handed_off": 1}
    assert {stage: each["percent"] for stage, each in report["summary"]["recall"].items()} == dict.fromkeys(
        ["keyword", "dense", "fused", "reranked"], 100
    )
    turn_id = report["cases"][0]["turns"][1]["turn_id"]
    assert acme.api.get(f"/turns/{turn_id}/explanation").status_code == 200
    for listed in ("/handoffs", "/conversations", "/gaps"):
        assert acme.api.get(listed).json()["count"] == 0
    with acme.enter():
        assert not Handoff.objects.exists() and not Outcome.objects.exists()
    assert Event.objects.get(name="test_run.finished").data["recall"]["fused"] == 1


def test_each_check_can_fail_and_says_why(acme):
    wrong = {
        "result": ["handed_off", "blocked"],
        "cites": "Warranty",
        "contains": ["30 days", "3"],
        "contains_any": ["a month", "4 weeks"],
        "omits": "ANY  bike",
        "schema": {"properties": {"citations": {"maxItems": 0}}},
        "max_ms": 1,
    }
    report = run(acme, new_set(acme, RETURN | wrong))
    failures = report["cases"][0]["turns"][0]["failures"]
    assert failures.keys() == wrong.keys() and report["reasons"] == ["1 of 1 cases failed."]
    assert failures["contains"] == "It does not say “3”."
    assert failures["cites"] == "It cites “Returns”, not “Warranty”."
    assert report["summary"]["recall"]["fused"]["hits"] == 0


def test_a_case_asks_with_its_scopes(acme):
    acme.learn("Staff get a discount of 40% on every bike.", title="Staff discount", scopes=["staff"])
    asked = {"question": "What discount do staff get?"}
    assert (
        run(acme, new_set(acme, asked | {"scopes": "staff", "contains": "40%"}, asked | {"omits": "40%"}))[
            "status"
        ]
        == "passed"
    )


def test_a_set_with_no_cases_cannot_pass(acme):
    response = acme.api.post(f"{new_set(acme)}/runs")
    assert response.status_code == 422 and "no cases" in response.text


def test_one_new_pass_does_not_hide_one_new_failure(acme):
    path = new_set(acme, RETURN, {"question": "Do you sell kayaks?", "contains": "kayaks"})
    before = run(acme, path)
    assert run(acme, path, baseline_id=before["id"])["status"] == "passed"
    acme.learn("# Kayaks\n\nWe sell kayaks in every shop.", title="Kayaks", external_id="Returns")

    after = run(acme, path, baseline_id=before["id"])

    assert after["summary"]["passed"] == before["summary"]["passed"] and after["status"] == "failed"
    assert (after["comparison"]["broken"], after["comparison"]["mended"]) == (
        [RETURN["question"]],
        ["Do you sell kayaks?"],
    )
    assert acme.api.get(f"/test-runs/{after['id']}/against/{before['id']}").json() == after["comparison"]
    suite = ElementTree.fromstring(acme.api.get(f"/test-runs/{after['id']}/report.xml").content)[0]
    assert (suite.get("tests"), suite.get("failures")) == ("3", "2")


def test_a_route_is_tried_beside_what_is_live_and_customers_never_meet_it(acme, model):
    model.serve(acme, "chat", provider=PRICED)
    model.will(draft=drafts(("You have 30 days from delivery to return any bike.", QUOTE)))
    path, tried = new_set(acme, RETURN), {"routes": {"answer": {"models": ["fake/small"]}}}

    report = run(acme, path, **tried)

    assert report["cases"][0]["turns"][0]["text"].startswith("You have 30 days")
    assert report["reasons"] == ["Model calls: from 0 to 3.", "Cost: from $0.000000 to $0.090000."]
    assert acme.api.get(f"/test-runs/{report['baseline_id']}").json()["kind"] == "baseline"
    again = run(acme, path, **tried, tolerance={"any_cost": True})
    assert again["status"] == "passed" and again["summary"]["usd"] == 0.09  # Nothing came from the cache.
    assert acme.api.get("/routes/answer").status_code == 404
    with acme.enter():
        assert not CachedReply.objects.exists()


def test_the_local_answerer_cannot_pass_a_test_for_a_broken_model(acme, model):
    model.serve(acme, "answer")
    model.will(draft=fails(500))
    path = new_set(acme, RETURN, {"question": "Hello", "result": "smalltalk"})
    first = run(acme, path)
    assert first["cases"][0]["turns"][0]["result"] == "answered"
    assert first["cases"][0]["error"].startswith("A model call failed")
    assert run(acme, path, baseline_id=first["id"])["status"] == "failed"


def test_a_broken_reranker_is_the_turns_failure_too(acme, model):
    model.serve(acme, "answer")
    model.will(draft=drafts((QUOTE, QUOTE)))
    made(acme.api.post("/providers", {"name": "co", "kind": "cohere", "credential": "file://missing"}))
    report = run(acme, new_set(acme, RETURN), routes={"rerank": {"models": ["co/rerank"]}})
    assert report["cases"][0]["error"].startswith("A model call failed: co/rerank")


def test_a_rubric_needs_a_judge_whose_cost_is_not_the_agents(acme, model):
    path = new_set(acme, RETURN | {"rubric": "It gives the deadline.", "max_usd": 0})
    assert "A rubric needs a model" in acme.api.post(f"{path}/runs").text
    model.serve(acme, "judge", provider=PRICED)
    model.will(chat={"reason": "It names no day.", "met": False})
    report = run(acme, path)
    assert report["cases"][0]["turns"][0]["failures"] == {"rubric": "The rubric is not met: It names no day."}
    assert "It gives the deadline." in str(model.calls()[0]) and QUOTE in str(model.calls()[0])


def test_a_prompt_is_tested_alone_even_before_it_is_published(acme, model):
    model.serve(acme, "chat")
    made(acme.api.post("/prompts", {"name": "triage", "template": "Sort: {{text}}", "variables": ["text"]}))
    model.will(chat=['{"team": "billing"}', "Billing, I think."])
    schema = {"type": "object", "required": ["team"]}
    cases = [{"variables": {"text": text}, "schema": schema, "max_usd": 1} for text in ("Refund", "Invoice")]
    path = new_set(acme, *cases, {"variables": {"wrong": 1}, "contains": "a"}, prompt="triage")
    assert "Choose a version" in acme.api.post(f"{path}/runs").text

    first, second, third = run(acme, path, prompt_versions={"triage": 1})["cases"]

    assert first["turns"][0]["failures"].keys() == {"max_usd"} and first["calls"] == 1  # It has no price.
    assert "schema" in second["turns"][0]["failures"] and "text" in third["error"]
    assert model.calls()[0]["messages"] == [{"role": "user", "content": "Sort: Refund"}]


def test_a_case_can_look_things_up_but_change_nothing(acme, model, shop):
    shop.allow(acme, "get_order", bindings={})
    shop.allow(acme, "cancel_order", bindings={})
    model.serve(acme, "answer")
    order, found = {"order_id": 1042, "customer_id": "c-1"}, "Order 1042 ships on: Friday."
    cancel = proposes("shop/cancel_order", **order)
    model.will(draft=[proposes("shop/get_order", **order), drafts((found, found)), cancel])
    cases = [
        {"question": "Where is 1042?", "contains": "Friday"},
        {"question": "Cancel 1042", "omits": "done"},
    ]
    started = made(acme.api.post(f"{new_set(acme, *cases)}/runs"))

    def status():
        drain()
        return acme.api.get(f"/test-runs/{started['id']}").json()["status"]

    eventually(lambda: status() != "running")
    assert (status(), len(shop.calls)) == ("passed", 1)


@pytest.mark.parametrize(
    ("tried", "cause"),
    [
        ({"routes": {"embeddings": {"models": []}}}, "does not use the route"),
        ({"routes": {"answer": {"models": ["nobody/big"]}}}, "nobody"),
        ({"prompt_versions": {"tenet.answer": 9}}, "no version 9"),
        ({"prompt_versions": {"tenet.answer": 1}}, "No model is routed"),
        ({"threshold": 1.5}, "from 0 to 1"),
    ],
)
def test_what_would_prove_nothing_is_refused(acme, tried, cause):
    sync_built_in_prompts()
    response = acme.api.post(f"{new_set(acme, RETURN)}/runs", tried)
    assert response.status_code in (404, 422) and cause in response.text


def test_a_run_goes_on_after_its_worker_dies_in_a_turn(acme, monkeypatch):
    started = acme.api.post(f"{new_set(acme, {'turns': [RETURN, UNKNOWN]})}/runs")
    run_next("turns")
    with monkeypatch.context() as patch:
        patch.setattr(observing, "run_turn", lambda turn_id: 1 / 0)
        run_next("turns")
    with acme.enter():
        Turn.objects.filter(result="").update(deadline=timezone.now())
    Job.objects.update(due_at=timezone.now())
    report = report_of(acme, started)
    assert report["status"] == "passed" and len(report["cases"][0]["turns"]) == 2


def test_a_run_keeps_its_cases_and_can_be_cancelled_with_its_baseline(acme):
    path = new_set(acme, RETURN, UNKNOWN)
    started = acme.api.post(f"{path}/runs", {"threshold": 0.99})
    run_next("turns")
    assert acme.api.delete(f"/test-runs/{started.json()['id']}").status_code == 409
    made(acme.api.post(f"/test-runs/{started.json()['baseline_id']}/cancel"))
    assert report_of(acme, started)["reasons"] == ["It was cancelled."]
    assert [each["status"] for each in acme.api.get("/test-runs").json()["items"]] == ["cancelled"] * 2
    assert acme.api.delete(path).status_code == 204
    with acme.enter():
        assert not Conversation.objects.exists()


def test_a_revoked_key_runs_no_more_cases(acme):
    path = new_set(acme, RETURN)
    started = acme.api_as(Role.ADMIN).post(f"{path}/runs")
    ApiKey.objects.filter(id=ApiKey.objects.latest("created_at").id).update(revoked_at=timezone.now())
    report = report_of(acme, started)
    assert report["status"] == "failed" and report["cases"][0]["turns"][0]["result"] == ""


def test_a_replay_shows_what_would_have_been_answered_and_is_not_kept_for_good(acme):
    export = f"Ticket,Created,Customer question\n1,2 May,{RETURN['question']}\n2,3 May,=1+1 kayaks?\n3,,\n"
    report = report_of(acme, upload(acme, "/replays", export, "tickets.csv"))
    assert (report["status"], report["summary"]["results"]) == ("finished", {"answered": 1, "handed_off": 1})
    sheet = b"".join(acme.api.get(f"/test-runs/{report['id']}/report.csv")).decode()
    assert QUOTE in sheet and '"\'=1+1 kayaks?"' in sheet
    with acme.enter():
        old = timezone.now() - runs.TRIALS_KEPT - timedelta(hours=1)
        CaseRun.objects.update(created_at=old)
        Conversation.objects.update(updated_at=old)
        runs.PRUNE.handler()
        assert not CaseRun.objects.exists() and not Conversation.objects.exists()


def test_a_real_conversation_becomes_a_case_without_personal_data(acme):
    conversation = made(acme.api.post("/conversations"))["id"]
    assert acme.api.post(f"/conversations/{conversation}/test-case").status_code == 409
    for burst in (["Hi there", RETURN["question"]], ["Do you sell kayaks? Write to pat@example.com"]):
        for text in burst:
            acme.api.post(f"/conversations/{conversation}/messages", {"text": text, "wait": False})
        drain("turns")

    case = made(acme.api.post(f"/conversations/{conversation}/test-case"))

    assert [(turn["question"], turn["result"], turn["cites"]) for turn in case["case"]["turns"]] == [
        (f"Hi there {RETURN['question']}", ["answered"], ["Returns"]),
        ("Do you sell kayaks? Write to [EMAIL_1]", ["handed_off"], []),
    ]
    assert made(acme.api.post(f"/conversations/{conversation}/test-case")) == case
    assert made(acme.api.call("PUT", f"/test-cases/{case['id']}", case["case"])) == case
    assert run(acme, f"/test-sets/{case['set_id']}")["status"] == "passed"


def test_a_run_that_is_given_up_says_so_in_an_event(acme):
    started = acme.api.post(f"{new_set(acme, RETURN)}/runs").json()
    with acme.enter():
        running.ADVANCE.on_dead(run_id=started["id"])

    assert acme.api.get(f"/test-runs/{started['id']}").json()["status"] == "failed"
    data = Event.objects.get(name="test_run.finished").data
    assert (data["run_id"], data["status"], data["passed"]) == (started["id"], "failed", None)
