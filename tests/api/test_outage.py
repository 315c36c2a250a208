"""With PostgreSQL out of reach, each way in says so in its own form, and logs no traceback."""

from contextlib import contextmanager

import pytest
from django.conf import settings
from django.db import connection
from django.test import Client

from apps.tenants.models import Role
from tenet.bootstrap import close_database
from tests.loopback import plain_http
from tests.surfaces.visitors import Widget


@pytest.fixture
def outage(tmp_path):
    @contextmanager
    def unreachable():
        close_database()
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(connection.settings_dict, "HOST", str(tmp_path))
            patch.setitem(connection.settings_dict["OPTIONS"], "host", str(tmp_path))
            patch.setitem(connection.settings_dict["OPTIONS"]["pool"], "timeout", 0.1)
            try:
                yield
            finally:
                close_database()

    return unreachable


def test_every_way_in_gives_503_in_its_own_form(acme, web, outage, caplog):
    widget, key = Widget(acme).url, {"Authorization": f"Bearer {acme.api.key}"}
    name = settings.SESSION_COOKIE_NAME
    login = {"Cookie": f"{name}={acme.console_as(Role.ADMIN).cookies[name].value}"}
    problem, frame, page = '"title": "Service Unavailable"', '"type": "error"', "<html"
    ways = [
        ("GET", "/api/v1/documents", key, b"", problem),
        ("POST", "/api/v1/documents/upload", key, b" " * 2**20, problem),
        ("POST", "/v1/chat/completions", key, b"{}", '"error": {'),
        ("POST", "/mcp", key, b"{}", '"jsonrpc": "2.0"'),
        ("GET", widget, {}, b"", frame),
        ("POST", widget, {}, b"{}", frame),
        ("POST", widget.replace("/widget/", "/hooks/"), {}, b"{}", problem),
        ("GET", "/admin/", login, b"", page),
        ("GET", "/admin/login/", login, b"", page),
        ("GET", acme.console_path("desk/"), login, b"", page),
        ("POST", acme.console_path("sources/document/do/upload/"), login, b" " * 2**20, page),
        ("GET", "/demo/acme/", {}, b"", page),
    ]
    wrong = []
    with outage():
        for method, path, headers, body, form in ways:
            got = plain_http.request(method, web + path, headers=headers, content=body)
            if (got.status_code, got.headers.get("Retry-After"), form in got.text) != (503, "10", True):
                wrong.append((method, path, got.status_code, got.headers.get("Retry-After")))
        from_another_site = plain_http.get(web + widget)
    assert wrong == []
    assert from_another_site.headers["Access-Control-Allow-Origin"] == "*"
    assert [record.getMessage() for record in caplog.records if record.exc_info] == []
    assert plain_http.get(web + widget).status_code == 200


@contextmanager
def failing_on(words, statement="SELECT pg_terminate_backend(pg_backend_pid())"):
    def run(execute, sql, params, many, context):
        return execute(*((statement, None) if words in sql else (sql, params)), many, context)

    try:
        with connection.execute_wrapper(run):
            yield
    finally:
        connection.close()


def test_a_connection_that_is_lost_in_a_tenants_page_is_an_outage_and_another_failure_is_not(acme):
    console, page = acme.console_as(Role.ADMIN), acme.console_path("sources/document/")
    console.raise_request_exception = False
    with failing_on("sources_document", "SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(9)"):
        assert console.get(page).status_code == 500
    with failing_on("sources_document"):
        assert console.get(page).status_code == 503


def test_an_idempotency_key_that_cannot_be_claimed_gives_503(acme):
    client = Client(False, False, headers={"Authorization": f"Bearer {acme.api.key}", "Idempotency-Key": "k"})
    with failing_on("idempotentrequest"):
        refused = client.post("/api/v1/ask", {"question": "Hi"}, content_type="application/json")
    assert (refused.status_code, refused.json()["code"]) == (503, "unavailable")


def test_a_reply_that_was_paid_for_is_given_even_if_it_cannot_be_kept(acme, model):
    model.serve(acme)
    body, key = {"messages": [{"role": "user", "content": "Hi"}]}, {"Idempotency-Key": "k"}
    with failing_on('UPDATE "inference_idempotentrequest" SET "status"'):
        reply = acme.api.client.post("/api/v1/chat", body, content_type="application/json", headers=key)
    assert reply.json()["text"] == "Hello."
