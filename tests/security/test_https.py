"""Behind a TLS proxy. The client here plays the proxy, or a stranger from an address that is not listed."""

import os
import subprocess
import sys

import httpx
import pytest

PUBLIC = "https://support.example.com"
HOST = {"Host": "support.example.com"}
LISTED, UNLISTED = "127.0.0.1", "127.0.0.2"


@pytest.fixture
def get(web, database, settings):
    settings.TENET_PUBLIC_URL = PUBLIC
    settings.ALLOWED_HOSTS = ["127.0.0.1", HOST["Host"]]

    def send(path, headers, *, source=LISTED, method="GET"):
        with httpx.Client(transport=httpx.HTTPTransport(local_address=source, verify=False)) as client:
            return client.request(method, web + path, headers=headers)

    return send


def test_djangos_deployment_check_is_clean(services):
    command = [sys.executable, "manage.py", "check", "--deploy", "--fail-level", "INFO"]
    environment = os.environ | {"TENET_PUBLIC_URL": PUBLIC}
    checked = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert checked.returncode == 0, checked.stderr
    assert "no issues (3 silenced)" in checked.stdout


@pytest.mark.parametrize(("source", "is_believed"), [(LISTED, True), (UNLISTED, False)])
def test_only_a_listed_proxy_can_say_that_a_request_was_secure(get, source, is_believed):
    # Django asks a secure form with no Origin for its Referer, which shows how the request was taken.
    headers = HOST | {"X-Forwarded-Proto": "https", "Cookie": f"csrftoken={'a' * 32}"}
    headers |= {"X-CSRFToken": "a" * 32}
    response = get("/admin/login/", headers, source=source, method="POST")
    assert response.status_code == (403 if is_believed else 200)


def test_a_plain_visit_goes_to_the_public_address_and_nowhere_else(get):
    response = get(
        "//elsewhere.example/admin/?next=1", {"Host": "other.example", "X-Forwarded-Proto": "http"}
    )
    assert response.status_code == 302
    assert response.headers["Location"] == f"{PUBLIC}//elsewhere.example/admin/?next=1"


@pytest.mark.parametrize(
    ("headers", "source"),
    [
        pytest.param(HOST | {"X-Forwarded-Proto": "https"}, LISTED, id="a listed proxy"),
        pytest.param(HOST | {"X-Forwarded-Proto": "https"}, UNLISTED, id="a proxy that is not listed"),
        pytest.param(HOST, LISTED, id="a proxy that does not say"),
        pytest.param(HOST | {"X-Forwarded-Proto": "http", "Sec-Fetch-Mode": "navigate"}, LISTED, id="two"),
        pytest.param({}, LISTED, id="loopback"),
    ],
)
def test_no_way_of_arriving_makes_a_loop(get, headers, source):
    assert get("/admin/login/", headers, source=source).status_code == 200


def test_a_program_is_not_redirected(get):
    assert get("/api/v1/documents", HOST | {"X-Forwarded-Proto": "http"}).status_code == 401


def test_probes_are_answered_under_any_host_and_nothing_else_is(get):
    pod = {"Host": "192.0.2.7:8000"}
    assert get("/healthz", pod | {"X-Forwarded-Proto": "http"}).json() == {"alive": True}
    assert get("/readyz", pod).json()["database"] is True
    assert get("/admin/login/", pod).status_code == 400


def test_hsts_goes_only_with_a_secure_response(client, database, settings):
    settings.SECURE_HSTS_SECONDS = 60
    assert client.get("/healthz", secure=True)["Strict-Transport-Security"] == "max-age=60"
    assert "Strict-Transport-Security" not in client.get("/healthz", headers={"X-Forwarded-Proto": "https"})
