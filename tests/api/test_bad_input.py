import json
import os

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.conversations.models import Conversation
from apps.jobs.models import Job
from apps.sources.models import Document
from apps.tenants.models import Tenant
from tests.world import Api, operator_api

DOCUMENT = {"external_id": "a", "title": "A", "text": "Some text."}


def assert_problem(response, status, cause):
    assert response["Content-Type"] == "application/problem+json"
    assert (response.status_code, response.json()["status"]) == (status, status)
    assert cause in response.json()["detail"]


def assert_nothing_stored():
    assert not (Document.objects.exists() or Conversation.objects.exists() or Job.objects.exists())
    assert not [name for _, _, names in os.walk(settings.MEDIA_ROOT) for name in names]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/ask", {"question": ""}, 422, "question is empty"),
        ("/ask", {"question": " \n\u200b"}, 422, "question is empty"),
        ("/ask", {"question": "x" * 16_001}, 413, "16,000"),
        ("/ask", {"question": "a\x00b"}, 422, "NUL"),
        ("/ask", {"question": "a\ud800"}, 422, "Unicode"),
        ("/ask", {}, 422, "question: Field required"),
        ("/ask", {"question": 5}, 422, "question: Input should be a valid string"),
        ("/ask", {"question": "a", "history": [{"role": "system", "text": "a"}]}, 422, "history.0.role"),
        ("/ask", {"question": "a", "history": [{"role": "user", "text": "\x00"}]}, 422, "NUL"),
        ("/ask", {"question": "a", "scopes": [""]}, 422, "scope is empty"),
        ("/ask", '{"question": ', 400, "not valid JSON"),
        ("/ask", '{"question": NaN}', 400, "not valid JSON"),
        ("/chat", '{"metadata": {"a": 1e999}}', 400, "1e999 is too large"),
        ("/chat", '{"metadata": {"a": [-1e999]}}', 400, "-1e999 is too large"),
        ("/ask", b"\xff\xff\xff", 400, "not valid JSON"),
        ("/ask", "[]", 422, "JSON object"),
        ("/ask", '{"a":' * 65 + "1" + "}" * 65, 422, "64 levels"),
        ("/ask", "[" * 100_000, 422, "64 levels"),
        ("/search", {"query": "a", "limit": 101}, 422, "limit"),
        ("/search", {"query": "a", "mode": "psychic"}, 422, "mode"),
        ("/verify", {"answer": "", "sources": ["a"]}, 422, "answer is empty"),
        ("/documents", DOCUMENT | {"text": "\n"}, 422, "text is empty"),
        ("/documents", DOCUMENT | {"external_id": "x" * 5000}, 413, "external id"),
        ("/documents", DOCUMENT | {"url": "javascript:alert(1)"}, 422, "http"),
        ("/conversations", {"customer": {"name": "x" * 201}}, 413, "name"),
        ("/nowhere", {}, 404, "no such route"),
        ("/handoffs", {}, 405, "GET"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_bad_body_gets_a_problem_that_names_the_cause(in_acme, path, body, status, cause):
    assert_problem(
        in_acme.api.post(path, json.dumps(body) if isinstance(body, dict) else body), status, cause
    )
    assert_nothing_stored()


@pytest.mark.parametrize(
    ("name", "content", "fields", "status", "cause"),
    [
        ("a.txt", b"", {}, 422, "empty"),
        ("a.exe", b"MZ", {}, 422, ".exe"),
        ("a.txt", b"x" * 101, {}, 413, "100 bytes"),
        ("a.txt", b"Text.", {"url": "ftp://a"}, 422, "http"),
        ("a.txt", b"Text.", {"scopes": "a\x00"}, 422, "NUL"),
        ("a.txt", b"Text.", {"scopes": "[1]"}, 422, "string"),
    ],
)
def test_a_bad_upload_leaves_no_file(in_acme, settings, name, content, fields, status, cause):
    settings.TENET_MAX_UPLOAD_BYTES = 100
    assert_problem(in_acme.api.upload(SimpleUploadedFile(name, content), **fields), status, cause)
    assert_nothing_stored()


@pytest.mark.parametrize(
    "query", ["limit=0", "offset=-1", f"offset={10**30}", "status=lost", "external_id=%00"]
)
def test_a_bad_query_string(acme, query):
    assert_problem(acme.api.get(f"/documents?{query}"), 422, query.partition("=")[0])


def test_null_means_left_out(acme):
    assert acme.api.post("/documents", DOCUMENT | {"url": None, "scopes": None}).status_code == 201


@pytest.mark.parametrize(
    ("slug", "cause"),
    [
        *((slug, "reserved") for slug in ("public", "admin", "pg_catalog", "information_schema")),
        *((slug, "not valid") for slug in ("", "Acme", "a b", "-a", "a\n", "é", 'a";drop', "a" * 41)),
    ],
)
def test_a_bad_slug(database, slug, cause):
    assert_problem(operator_api().post("/platform/tenants", {"slug": slug}), 422, cause)
    assert Tenant.objects.count() == 2


def test_a_missing_unknown_or_revoked_key(acme):
    assert_problem(Api(None).get("/documents"), 401, "Send an API key")
    assert_problem(Api("tenet_guess").get("/documents"), 401, "not recognised")
    issued = acme.api.post("/keys", {"name": "temporary"}).json()
    assert Api(issued["api_key"]).get("/documents").status_code == 200
    acme.api.delete(f"/keys/{issued['id']}")
    assert_problem(Api(issued["api_key"]).get("/documents"), 401, "revoked")


def test_a_search_with_no_worker_says_so(acme):
    assert_problem(acme.api.post("/search", {"query": "a"}), 503, "No worker")
