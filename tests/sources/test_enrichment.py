"""Notes and summaries from a scripted model."""

import json
import re

import pytest
from django.utils import timezone

from apps.conversations.inbound import ask
from apps.conversations.models import Turn
from apps.jobs.models import Job
from apps.jobs.runner import drain, run_next
from apps.sources.documents import delete_document, put_text
from apps.sources.enrichment import calls, jobs
from apps.sources.models import Chunk, Document
from apps.sources.retrieval import retrieve
from apps.tenants.access import SYSTEM
from tests.scripted import drafts, fails
from tests.world import RETURNS

NOTE = "From the Zugvogel sendback rules. Bikes can be returned within 90 days."
SUMMARY = {"summary": "Covers returns.", "topics": ["Returns", "returns", " Refunds "]}
LONG = "\n\n".join(
    f"## Part {n}\n\n" + f"Part {n} weighs {n} grams and fits frame {n}. " * 3 for n in range(10)
)

pytestmark = pytest.mark.usefixtures("in_acme")


def noting(note=NOTE):
    def write(body):
        numbers = re.findall(r'^\{"passage": (\d+)', body["messages"][-1]["content"], re.M)
        return {"notes": [{"passage": int(number), "note": note} for number in numbers]}

    return write


@pytest.fixture
def routed(in_acme, model):
    model.will(notes=noting(), summary=SUMMARY)
    model.serve(in_acme, "context")
    return model


def found(query, mode="keyword"):
    return retrieve(query, mode=mode, rerank=False).passages


def test_nothing_is_sent_to_a_model_that_was_routed_only_for_answers(in_acme, model):
    model.serve(in_acme, "answer")
    in_acme.learn()
    drain()
    assert not model.calls()


def test_routing_a_model_gives_existing_documents_notes_that_search_uses(in_acme, model):
    document = in_acme.learn()
    before = found("Zugvogel sendback rules", "dense")[0].score
    assert not found("Zugvogel")
    model.will(notes=noting(), summary=SUMMARY)
    model.serve(in_acme, "context")
    drain()
    assert all("Zugvogel" not in passage.piece.text for passage in found("Zugvogel")) and found("Zugvogel")
    assert found("Zugvogel sendback rules", "dense")[0].score > before + 0.02
    [listed] = in_acme.api.get("/documents?topic=refunds").json()["items"]
    assert (listed["summary"], listed["topics"]) == ("Covers returns.", ["returns", "refunds"])
    assert {each["note"] for each in in_acme.api.get(f"/documents/{document.id}/chunks").json()["items"]} == {
        NOTE
    }
    assert not Job.objects.exists()


def test_a_note_is_never_evidence(in_acme, routed):
    in_acme.learn()
    drain()
    claim = "Bikes can be returned within 90 days."
    routed.will(draft=drafts((claim, claim)))
    routed.serve(in_acme, "answer")
    turn = ask("How long do I have to return a bike?", surface="api", actor=SYSTEM)
    drain()
    assert "30 days" in Turn.objects.get(id=turn.id).reply.text
    assert "Zugvogel" not in json.dumps(routed.calls("draft"))


def test_calls_for_one_document_share_a_prefix_and_a_note_is_cut_to_length(in_acme, routed):
    routed.will(notes=noting("word " * 500))
    in_acme.learn(LONG)
    drain()
    first, second = (call["messages"] for call in routed.calls("notes"))
    assert first[:-1] == second[:-1] and "Part 9 weighs" in first[-2]["content"]
    assert all(50 <= len(chunk.note.split()) <= 100 for chunk in Chunk.objects.all())


def test_a_long_document_is_shown_a_part_at_a_time(in_acme, routed, monkeypatch):
    monkeypatch.setattr(calls, "PART_CHARACTERS", 700)
    monkeypatch.setattr(calls, "OPENING_CHARACTERS", 20)
    in_acme.learn(LONG)
    drain()
    last = routed.calls("notes")[-1]["messages"][-2]["content"]
    assert "Part 9 weighs" in last and "## Part 0" in last and "Part 2 weighs" not in last
    assert not Chunk.objects.filter(note="").exists()


def test_only_changed_chunks_get_new_notes(in_acme, routed):
    in_acme.learn(LONG)
    drain()
    in_acme.learn(LONG.replace("Part 3 weighs 3", "Part 3 weighs 33"))
    drain()
    assert routed.calls("notes")[-1]["messages"][-1]["content"].count('{"passage"') == 1


def test_a_spent_budget_holds_one_job_and_no_document(in_acme, routed):
    budget = {"period": "day", "tokens": 10, "feature": "context", "mode": "reject"}
    budget_id = in_acme.api.post("/budgets", budget).json()["id"]
    documents = [in_acme.learn(title=title) for title in "abc"]
    drain()
    assert not routed.calls() and {document.status for document in documents} == {"ready"}
    assert Job.objects.filter(kind=jobs.ENRICH.name).get().due_at > timezone.now()
    assert "budget" in Document.objects.get(title="a").enrichment_error
    in_acme.api.delete(f"/budgets/{budget_id}")
    Job.objects.update(due_at=timezone.now())
    drain()
    assert set(Document.objects.values_list("summary", "enrichment_error")) == {("Covers returns.", "")}


@pytest.mark.parametrize("reply", ["Not JSON.", {"notes": []}, fails(400)])
def test_a_document_that_the_model_fails_on_waits_for_the_next_day(in_acme, routed, reply):
    routed.will(notes=[reply, noting()])
    put_text("a", "a", RETURNS), put_text("b", "b", RETURNS)
    drain()
    assert [bool(each.enrichment_error) for each in Document.objects.order_by("title")] == [True, False]
    jobs.catch_up()
    drain()
    assert not Chunk.objects.filter(note="").exists()


def test_a_provider_that_is_down_is_retried(in_acme, routed):
    routed.will(notes=[fails(503), noting()])
    in_acme.learn()
    drain()
    assert Job.objects.get().attempts == 1
    Job.objects.update(due_at=timezone.now())
    drain()
    assert found("Zugvogel")


def test_rules_for_customers_do_not_stop_a_document(in_acme, routed):
    rule = {"name": "rule", "applies_to": "input", "action": "block", "pattern": "bike"}
    assert in_acme.api.post("/policies/rules", rule).status_code == 201
    in_acme.learn()
    drain()
    assert found("Zugvogel")


def test_a_running_job_does_not_bring_a_deleted_document_back(routed, monkeypatch):
    document = put_text("a", "Returns", RETURNS)
    while not Document.objects.filter(status="ready"):
        run_next("indexing")
    real = calls.write_notes
    monkeypatch.setattr(
        calls, "write_notes", lambda *given: [real(*given), delete_document(document, actor=SYSTEM)][0]
    )
    drain()
    assert routed.calls("notes") and not found("Zugvogel") and not Job.objects.exists()


def test_private_labels_are_not_offered_for_other_documents(in_acme, routed):
    routed.will(summary=[{"summary": "Plans.", "topics": ["takeover"]}, SUMMARY])
    for title, scopes in (("a", ["board"]), ("b", []), ("c", [])):
        in_acme.learn(title=title, scopes=scopes)
        drain()
    offered = routed.calls("summary")[-1]["messages"][-1]["content"]
    assert "refunds" in offered and "takeover" not in offered
