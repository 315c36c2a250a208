"""The public contract, through a real worker."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from fpdf import FPDF

from apps.tenants.models import Role
from tests.world import RETURNS, Api, eventually, operator_api

pytestmark = pytest.mark.usefixtures("worker")

QUESTION = "How long do I have to return a bike?"
DISCOUNT = "Staff get a discount of 40% on every bike."


def settled(api, response):
    assert response.status_code == 201, response.text
    path = f"/documents/{response.json()['id']}"
    return eventually(lambda: (document := api.get(path).json())["status"] != "pending" and document)


def put(api, text=RETURNS, external_id="returns", **fields):
    return settled(
        api, api.post("/documents", {"external_id": external_id, "title": "Help", "text": text, **fields})
    )


def found(api, query, **options):
    return [
        result["external_id"] for result in api.post("/search", {"query": query, **options}).json()["results"]
    ]


def test_a_document_is_added_asked_replaced_and_deleted(acme):
    api = acme.api
    document = put(api, url="https://example.com/returns")
    assert (document["status"], document["error"], document["text"]) == ("ready", None, RETURNS)
    assert api.get("/documents?status=ready").json()["count"] == 1
    assert api.get("/documents?status=pending").json() == {"items": [], "count": 0}

    turn = api.post("/ask", {"question": QUESTION}).json()
    assert (turn["result"], turn["handoff_id"]) == ("answered", None)
    citation = turn["citations"][0]
    assert "30 days" in citation["quote"] and citation.pop("quote") in RETURNS
    assert citation == {
        **{"number": 1, "document_id": document["id"], "external_id": "returns", "title": "Help"},
        **{"url": "https://example.com/returns", "page": None},
    }

    assert put(api, RETURNS.replace("30", "45"))["id"] == document["id"]
    assert "45 days" in api.post("/ask", {"question": QUESTION}).json()["text"]
    assert api.delete(f"/documents/{document['id']}").status_code == 204
    assert found(api, QUESTION) == []


def test_a_pdf_citation_has_its_page(acme):
    pdf = FPDF()
    pdf.set_font("helvetica")
    for text in ("Our shop opened many years ago.", "You can return any bike within 30 days of delivery."):
        pdf.add_page()
        pdf.write(text=text)
    document = settled(acme.api, acme.api.upload(SimpleUploadedFile("Policy.PDF", bytes(pdf.output()))))
    citation = acme.api.post("/ask", {"question": QUESTION}).json()["citations"][-1]
    assert citation["page"] == 2 and citation["quote"] in document["text"]


def test_an_unreadable_file_fails_with_its_cause(acme):
    document = settled(acme.api, acme.api.upload(SimpleUploadedFile("broken.pdf", b"%PDF-1.7 no")))
    assert document["status"] == "failed" and "PDF" in document["error"]


@pytest.mark.parametrize("scopes", [["staff", "vip"], "vip, staff", json.dumps(["staff", "vip"])])
def test_an_upload_takes_scopes_however_a_form_spells_them(acme, scopes):
    response = acme.api.upload(SimpleUploadedFile("discount.txt", DISCOUNT.encode()), scopes=scopes)
    assert settled(acme.api, response)["scopes"] == ["staff", "vip"]


@pytest.mark.parametrize("mode", ["hybrid", "keyword", "dense"])
def test_search_gives_the_documents_own_words(acme, mode):
    put(acme.api)
    body = {"query": "refunds to my card", "mode": mode, "limit": 1, "rerank": False}
    [result] = acme.api.post("/search", body).json()["results"]
    assert "5 to 7" in result["text"] and RETURNS[result["start"] :].startswith(result["text"])


def test_every_way_of_reading_obeys_scopes(acme):
    hidden = put(acme.api, DISCOUNT, "discount", scopes=["staff"])
    question = {"question": "What discount do staff get?"}
    outsider, insider = acme.api_as(Role.AGENT), acme.api_as(Role.AGENT, ["staff"])

    assert found(acme.api, "discount") == found(insider, "discount") == []
    assert found(acme.api, "discount", scopes=["staff"]) == found(insider, "discount", scopes=["staff"]) != []
    assert insider.post("/ask", question).json()["result"] == "handed_off"
    turn = insider.post("/ask", question | {"scopes": ["staff"]}).json()
    assert "40%" in turn["text"]

    for path, body in [("/ask", question), ("/search", {"query": "x"}), ("/conversations", {})]:
        assert outsider.post(path, body | {"scopes": ["staff"]}).status_code == 403
    assert outsider.get("/documents").json()["count"] == 0
    for path in (f"/documents/{hidden['id']}", f"/conversations/{turn['conversation_id']}/messages"):
        assert (outsider.get(path).status_code, insider.get(path).status_code) == (404, 200)


def test_a_conversation_from_first_message_to_closed_handoff(acme):
    api = acme.api
    put(api)
    messages = f"/conversations/{api.post('/conversations').json()['id']}/messages"
    first = api.post(messages, {"text": QUESTION, "client_id": "a"}).json()
    assert api.post(messages, {"text": QUESTION, "client_id": "a"}).json() == first

    assert api.post(messages, {"text": "I need a human", "wait": False}).status_code == 202
    [handoff] = eventually(lambda: api.get("/handoffs").json()["items"])
    assert (handoff["reason"], handoff["conversation_id"]) == ("requested", first["conversation_id"])
    assert api.post(f"/handoffs/{handoff['id']}/reply", {"text": "Hello."}).status_code == 201
    assert api.post(messages, {"text": QUESTION}).json()["result"] == "with_staff"
    assert api.post(f"/handoffs/{handoff['id']}/close").json()["status"] == "closed"
    assert api.post(f"/handoffs/{handoff['id']}/reply", {"text": "Late."}).status_code == 409

    roles = [message["role"] for message in api.get(messages).json()["items"]]
    assert roles == ["user", "assistant", "user", "assistant", "staff", "user"]
    assert [item["role"] for item in api.get(f"{messages}?limit=1&offset=4").json()["items"]] == ["staff"]


def test_only_an_external_id_identifies_a_customer(acme):
    def customer(**details):
        return acme.api.post("/conversations", {"customer": details}).json()["customer"]["id"]

    assert customer(external_id="7") == customer(external_id="7", name="A regular")
    assert customer(email="a@example.com") != customer(email="a@example.com")


@pytest.mark.parametrize(("days", "supported"), [("thirty", True), ("60", False)])
def test_verify(acme, days, supported):
    body = {"answer": f"You can return any bike within {days} days of delivery.", "sources": [RETURNS]}
    report = acme.api.post("/verify", body).json()
    [claim] = report["claims"]
    assert report["supported"] is claim["supported"] is supported
    assert "30 days" in claim["evidence"][0]["quote"] if supported else "60" in claim["reason"]


def test_a_workers_refusal_reaches_the_caller(acme):
    response = acme.api.post("/verify", {"answer": "Yes.", "sources": ["word " * 100_000]})
    assert (response.status_code, response.json()["code"]) == (413, "too-large")


def test_an_operator_manages_a_tenant(database):
    operator = operator_api()
    created = operator.post("/platform/tenants", {"slug": "new-shop"}).json()
    api = Api(created["api_key"])
    assert api.get("/documents").status_code == 200
    assert operator.post("/platform/tenants", {"slug": "new-shop"}).status_code == 409

    login = operator.post("/platform/users", {"email": "Staff@Example.com"}).json()
    operator.post("/platform/tenants/new-shop/members", {"email": login["email"], "role": "agent"})
    assert [member["email"] for member in api.get("/members").json()["items"]] == ["staff@example.com"]

    operator.call("PATCH", "/platform/tenants/new-shop", {"suspended": True})
    assert "suspended" in api.get("/documents").json()["detail"]
    assert operator.delete("/platform/tenants/new-shop").status_code == 204
    assert api.get("/documents").status_code == 401
    actions = [event["action"] for event in operator.get("/platform/audit-events?limit=4").json()["items"]]
    assert actions == ["tenant.deleted", "tenant.changed", "user.created", "tenant.created"]
