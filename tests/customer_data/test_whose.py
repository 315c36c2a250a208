"""Whom a request means, what goes with them, and who may ask."""

import json
from contextlib import nullcontext
from uuid import uuid4

import numpy as np
import pytest
from click.testing import CliRunner

from apps.conversations.handoffs import propose_answer, reply_as_staff
from apps.conversations.inbound import CustomerDetails, start_conversation
from apps.conversations.models import Conversation, Customer
from apps.desk.by_email import leave_email
from apps.desk.hours import set_hours
from apps.evals.models import Case, CaseResult
from apps.gaps.likeness import likeness_of
from apps.gaps.models import Gap
from apps.inference.models import Trace
from apps.inference.traces import customer_mark
from apps.jobs.runner import drain
from apps.operations.customers.words import OwnWords, beginnings_of
from apps.policies.redaction import Redactor
from apps.sources.approved import change_answer
from apps.tenants.access import SYSTEM
from apps.tenants.models import AuditEvent, Event, Role, Tenant
from tenet.cli import main, shared
from tests.belongings import HOSTILE
from tests.customer_data.steps import erase, export, places_with
from tests.desk.steps import hand_off, say
from tests.evals.testing import UNKNOWN, made, new_set, run
from tests.memory.steps import mention, visit

ADDRESS = "jo@example.org"


def begin(**customer):
    return start_conversation("api", customer=CustomerDetails(**customer), actor=SYSTEM)


def test_an_address_means_visitors_who_gave_it_and_not_a_known_customer_who_typed_it(in_acme, mailbox):
    set_hours("UTC", {}, actor=SYSTEM)
    anonymous, somebody_else = hand_off().conversation, hand_off(external_id="8").conversation
    for conversation in (anonymous, somebody_else):
        leave_email(conversation, ADDRESS, actor=SYSTEM)
    theirs = [anonymous, begin(email="Jo@Example.org"), begin(external_id="7", email=ADDRESS), visit("7")]

    found = export(in_acme.api, email=f" {ADDRESS} ")["conversations"]
    assert [each["id"] for each in found] == [str(each.id) for each in theirs]
    assert len(export(in_acme.api, external_id="7")["conversations"]) == 2

    namesake = begin(external_id="9", email=ADDRESS)
    refused = in_acme.api.post("/erasures", {"email": ADDRESS})
    assert refused.status_code == 409 and str(namesake.customer_id) in refused.json()["detail"]
    erase(in_acme, conversation_id=str(namesake.id))
    erase(in_acme, email=ADDRESS)
    assert list(Conversation.objects.all()) == [somebody_else] and Customer.objects.count() == 1
    assert places_with(in_acme.tenant, ADDRESS) == set()


def test_an_export_obeys_scopes_and_only_an_admin_erases(in_acme):
    mention("I own a Wren.")
    hidden = mention("I own a Heron.", scopes=["trade"])
    unseen = mention("I own a Pika.", external_id="8", scopes=["trade"])
    agent = in_acme.api_as(Role.AGENT)

    part, whole = export(agent, external_id="7"), export(in_acme.api, conversation_id=str(hidden.id))
    assert (part["complete"], "Wren" in str(part["memories"]), "Heron" in str(part)) == (False, True, False)
    assert (whole["format"], whole["complete"], len(whole["conversations"])) == (1, True, 2)
    assert "Heron" in str(export(in_acme.api_as(Role.VIEWER, ["trade"]), external_id="7"))
    assert export(agent, external_id="8")["customers"] == []
    for which in ({"customer_id": str(unseen.customer_id)}, {"conversation_id": str(hidden.id)}):
        assert agent.post("/customers/export", which).status_code == 404
    assert agent.post("/erasures", {"external_id": "7"}).status_code == 403
    assert AuditEvent.objects.filter(action="customer.exported").count() == 4


def test_a_neighbours_request_finds_nobody(in_acme, neighbour):
    conversation = begin(external_id="7", email=ADDRESS)
    for path in ("/customers/export", "/erasures"):
        for which in (
            {"customer_id": str(conversation.customer_id)},
            {"conversation_id": str(conversation.id)},
        ):
            assert neighbour.api.post(path, which).status_code == 404
    assert export(neighbour.api, email=ADDRESS)["customers"] == []
    assert not any(erase(neighbour, external_id="7")["removed"].values())
    assert Conversation.objects.exists()


def test_bad_requests_are_refused_with_their_cause(acme):
    for which, status, cause in [
        ({}, 422, "exactly one"),
        ({"external_id": "7", "email": ADDRESS}, 422, "exactly one"),
        ({"external_id": " "}, 422, "empty"),
        ({"external_id": 7}, 422, "string"),
        ({"external_id": "a\x00"}, 422, "NUL"),
        ({"external_id": "x" * 256}, 413, "255"),
        ({"email": "jo"}, 422, "not an email address"),
        ({"email": "\ud800@example.org"}, 422, "Unicode"),
        ({"customer_id": "nonsense"}, 404, "no customer"),
        ({"conversation_id": str(uuid4())}, 404, "no conversation"),
    ]:
        for path in ("/customers/export", "/erasures"):
            response = acme.api.post(path, json.dumps(which))
            assert response.status_code == status and cause in response.json()["detail"], which
    assert acme.api.get("/erasures").json()["count"] == 0


def test_a_gap_is_left_as_if_they_had_never_asked(in_acme):
    theirs, anothers = "Do you sell kayaks?", "Do you sell any kayaks?"
    say(visit("7"), theirs)
    say(visit("8"), anothers)
    assert Gap.objects.values_list("question", "volume").get() == (theirs, 2)
    erase(in_acme, external_id="7")
    gap = Gap.objects.get()
    assert (gap.question, gap.volume) == (anothers, 1)
    assert np.allclose(gap.centre, likeness_of(anothers).vector, atol=1e-6)


def test_their_question_is_struck_from_the_citations_that_others_got(in_acme):
    question = 'Do you sell "sea" kayaks?'
    turn = say(visit("7"), question)
    answer = propose_answer(
        reply_as_staff(turn.conversation, "We sell no kayaks.", actor=SYSTEM), actor=SYSTEM
    )
    change_answer(answer, approve=True, actor=SYSTEM)
    reply = say(visit("8"), "Do you sell sea kayaks").reply
    assert reply.citations[0]["title"] == question
    erase(in_acme, external_id="7")
    reply.refresh_from_db()
    assert reply.citations[0]["title"] == "[erased]" and places_with(in_acme.tenant, '" kayaks') == set()


def test_what_staff_wrote_stays_though_a_customer_asked_the_same(in_acme):
    case_set = new_set(in_acme, UNKNOWN)
    made(in_acme.api.post("/approved-answers", {"question": "Do you mend tandems?", "answer": "We do."}))
    mention(UNKNOWN["question"], "Do you mend tandems?")
    run(in_acme, case_set)
    removed = erase(in_acme, external_id="7")["removed"]
    assert (removed["copies"], Case.objects.count(), CaseResult.objects.count()) == (0, 1, 1)
    assert in_acme.api.get("/approved-answers").json()["items"][0]["status"] == "approved"


def test_their_words_are_known_in_a_copy_unless_another_customer_said_them_too(in_acme):
    own = "Write to jo@example.org about\nmy  Heron’s gears " + "and so on " * 40
    common, short, japanese = "How long do returns take?", "Jo Smith", "私の自転車が壊れました"
    mention(f"Hello. {common}", external_id="8")
    words = OwnWords(beginnings_of([own, common, short, japanese, "👍"]))
    redactor = Redactor()
    redactor.redact("first@example.org")
    for copy in (own[:190].upper(), redactor.redact(own), json.dumps([own], ensure_ascii=False), "jo smith!"):
        assert words.stand_in({"turns": [{"question": copy}]}), copy
    assert words.stand_in(f"こんにちは。{japanese}。")
    assert not words.stand_in([common, "Ask Jo Smithson", "Write to us about gears", "", "🙂"])


def test_an_open_outcome_is_settled_and_the_erasure_is_recorded_by_ids_alone(in_acme):
    in_acme.learn()
    conversation = begin(external_id="7", name="Jo")
    say(conversation, "How long do I have to return a bike?")
    receipt = erase(in_acme, customer_id=str(conversation.customer_id))
    total = in_acme.api.get("/dashboard").json()["total"]
    assert (total["conversations"], total["open"], total["resolved_assumed"]) == (1, 0, 1)
    ids = [str(conversation.customer_id)]
    audited = AuditEvent.objects.get(action="customer.erased")
    assert (audited.target, audited.details["customer_ids"]) == (receipt["id"], ids)
    assert Event.objects.get(name="customer.erased").data == {
        "erasure_id": receipt["id"],
        "customer_ids": ids,
    }


@pytest.fixture
def tenet(in_acme, monkeypatch):
    monkeypatch.setattr(shared, "application", nullcontext)  # It is running, and must outlive the command.
    return lambda *words, **options: CliRunner().invoke(
        main, ["customer", *words, "--tenant=acme"], **options
    )


def test_the_commands(in_acme, tenet):
    mention("I own a Héron.")
    assert "Héron" in json.loads(tenet("export", "--external-id=7").stdout_bytes)["memories"][0]["text"]
    assert "exactly one of" in tenet("erase").stderr
    declined = tenet("erase", "--external-id=7", input="n\n")
    assert "Conversations: 1" in declined.stderr and declined.exit_code == 1 and Customer.objects.exists()
    erased = tenet("erase", "--external-id=7", "--yes")
    assert erased.stdout == "Erased conversations: 1, messages: 1, memories: 2.\n"
    assert places_with(in_acme.tenant, "Héron") == set()
    assert tenet("erase", "--external-id=7", "--yes").stdout == "Nothing was kept about them.\n"
    assert json.loads(tenet("erase", f"--email={ADDRESS}", "--yes", "--json").stdout)["status"] == "finished"


def test_the_commands_work_while_the_tenant_is_suspended(in_acme, tenet):
    mention("I own a Heron.")
    Tenant.objects.filter(id=in_acme.tenant.id).update(suspended=True)
    assert "Heron" in tenet("export", "--external-id=7").stdout
    assert tenet("erase", "--external-id=7", "--yes").exit_code == 0
    assert places_with(in_acme.tenant, "Heron") == set()


def test_the_command_says_why_it_cannot_finish_and_finishes_when_it_is_run_again(in_acme, tenet, settings):
    mention("I own a Heron.")
    damaged = settings.MEDIA_ROOT / in_acme.tenant.schema_name / "traces" / f"2020-01-01-{uuid4()}.jsonl.gz"
    damaged.parent.mkdir(parents=True)
    damaged.write_bytes(b"Not gzip")
    failed = tenet("erase", "--external-id=7", "--yes")
    assert failed.exit_code == 1 and damaged.name in failed.stderr
    damaged.unlink()
    assert tenet("erase", "--external-id=7", "--yes").exit_code == 0
    assert places_with(in_acme.tenant, "Heron") == set()


def test_the_console(in_acme):
    conversation = hand_off(name=HOSTILE, email=ADDRESS).conversation
    admin, agent = in_acme.console_as(Role.ADMIN), in_acme.console_as(Role.AGENT)
    search, page = (in_acme.console_path(f"customers/{end}") for end in ("", f"{conversation.customer_id}/"))
    assert (
        page in admin.get(in_acme.console_path(f"conversations/conversation/{conversation.id}/change/")).text
    )
    for query in (ADDRESS, conversation.id):
        found = admin.get(search, {"q": query}).text
        assert page in found and HOSTILE not in found
    assert "not an email address" in admin.get(search, {"email": "jo"}, follow=True).text
    assert "waiting for a person" in admin.get(search, {"email": ADDRESS}).text

    file = agent.post(page, {"export": "1"})
    assert file.json()["customers"][0]["name"] == HOSTILE and "attachment" in file["Content-Disposition"]
    assert "Erase this customer" not in agent.get(page).text
    assert agent.post(page, {"erase": "1", "sure": "on"}).status_code == 403
    assert admin.post(page, {"erase": "1"}).status_code == 200 and Customer.objects.exists()
    assert "Running" in admin.post(page, {"erase": "1", "sure": "on"}, follow=True).text
    drain("indexing")
    assert "Finished" in admin.get(search).text and admin.get(page).status_code == 404


def test_openais_user_field_names_the_customer(acme, model):
    model.serve(acme)
    body = {"model": "chat", "messages": [{"role": "user", "content": "Hello"}], "user": "7"}
    acme.api.client.post("/v1/chat/completions", body, content_type="application/json")
    assert len(acme.api.post("/customers/export", {"external_id": "7"}).json()["model_calls"]) == 1


@pytest.mark.parametrize("user", ["pat@example.com", "+44 20 7946 0958"])
def test_a_user_whose_id_is_redacted_is_exported_and_erased(in_acme, model, user):
    model.serve(in_acme)
    messages = [{"role": "user", "content": "Hi"}]
    for each in (user, ADDRESS):
        in_acme.api.post("/chat", {"messages": messages, "metadata": {"user": each}})
    assert Trace.objects.count() == 2 and places_with(in_acme.tenant, user) == set()
    [call] = export(in_acme.api, external_id=user)["model_calls"]
    assert call["messages"] == messages
    erase(in_acme, external_id=user)
    assert Trace.objects.get().metadata["tenet_customer"] == customer_mark(ADDRESS)
