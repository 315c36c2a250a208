"""The API's own handler, which other tests' client goes round."""

import pytest
from django.conf import settings
from django.db import OperationalError, connection
from django.utils.module_loading import import_string

from tests.loopback import plain_http


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", "/api/v1/documents"),
        ("PUT", "/api/v1/ask"),
        ("GET", "/api/v1/nothing"),
        ("POST", "/v1/embeddings"),
    ],
)
def test_it_answers_as_djangos_handler_does(web, acme, method, path):
    theirs = acme.api.client.generic(method, path)
    ours = plain_http.request(method, web + path, headers={"Authorization": f"Bearer {acme.api.key}"})
    assert (ours.status_code, ours.content) == (theirs.status_code, theirs.content)
    assert {name: ours.headers.get(name) for name in theirs.headers} == dict(theirs.headers)


def test_a_kept_thread_keeps_no_tenant(web, acme, neighbour):
    acme.learn()
    for world, count in [(acme, 1), (neighbour, 0), (acme, 1), (None, None)]:
        headers = {"Authorization": f"Bearer {world.api.key}"} if world else {}
        assert plain_http.get(f"{web}/api/v1/documents", headers=headers).json().get("count") == count


def test_no_middleware_has_a_hook_that_it_would_skip():
    hooks = ("process_view", "process_exception", "process_template_response")
    hooked = [
        path for path in settings.MIDDLEWARE if any(hasattr(import_string(path), each) for each in hooks)
    ]
    assert hooked == ["django.middleware.csrf.CsrfViewMiddleware"]


def test_a_database_that_fails_as_the_key_is_read_gives_503(acme):
    def fail(*statement):
        raise OperationalError

    api = acme.api
    with connection.execute_wrapper(fail):
        response = api.get("/documents")
    assert (response.status_code, response.json()["code"]) == (503, "unavailable")
