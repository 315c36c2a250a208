"""A stranger's large body is refused while most of it is still unsent."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest
from django.conf import settings

from apps.tenants.models import Role
from tests.loopback import plain_http

UPLOAD = "/api/v1/documents/upload"


def answer_to_a_beginning(web, path, headers, *, chunked=False):
    """The body never ends, so a server that waits for all of it never answers."""
    framing = {"Transfer-Encoding": "chunked"} if chunked else {"Content-Length": 9 * 2**20}
    with closing(HTTPConnection(web.removeprefix("http://"), timeout=20)) as server:
        server.putrequest("POST", path)
        for header in {"Content-Type": "multipart/form-data; boundary=a", **framing, **headers}.items():
            server.putheader(*header)
        server.endheaders(b"100000\r\n%s\r\n" % (b"x" * 0x100000) if chunked else b"")
        response = server.getresponse()
        return response, response.read()


@pytest.mark.parametrize("chunked", [False, True])
def test_an_upload_needs_a_known_key_before_it_is_received(database, web, chunked):
    for headers, cause in [({}, "Send an API key"), ({"Authorization": "Bearer tenet_0"}, "not recognised")]:
        response, body = answer_to_a_beginning(web, UPLOAD, headers, chunked=chunked)
        assert (response.status, response.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert cause in json.loads(body)["detail"]
    _, body = answer_to_a_beginning(web, "/v1/embeddings", {}, chunked=chunked)
    assert "Send an API key" in json.loads(body)["error"]["message"]


def test_an_upload_to_the_console_needs_a_login_before_it_is_received(acme, web):
    page = acme.console_path("sources/document/do/upload/")
    for headers in ({}, {"Cookie": f"{settings.SESSION_COOKIE_NAME}={'a' * 32}"}):
        response, _ = answer_to_a_beginning(web, page, headers)
        assert (response.status, response.headers["Location"]) == (302, f"/admin/login/?next={page}")


def test_with_a_key_or_a_login_all_of_it_arrives(acme, web):
    text, key = "We open at nine. " * 60_000, {"Authorization": f"Bearer {acme.api.key}"}
    assert plain_http.post(web + UPLOAD, files={"file": ("a.txt", text)}, headers=key).is_success
    body = json.dumps({"external_id": "b", "title": "B", "text": text}).encode()
    assert plain_http.post(f"{web}/api/v1/documents", content=iter([body]), headers=key).is_success

    name, token = settings.SESSION_COOKIE_NAME, "t" * 32
    cookies = f"{name}={acme.console_as(Role.ADMIN).cookies[name].value}; csrftoken={token}"
    plain_http.post(
        web + acme.console_path("sources/document/do/upload/"),
        files={"uploads": ("c.txt", f"{text} Come in.")},
        headers={"Cookie": cookies, "X-CSRFToken": token},
    )
    assert acme.api.get("/documents").json()["count"] == 3
