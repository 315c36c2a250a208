"""Compose's services, used only through Caddy and over TLS."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import psycopg
import pytest
from django.conf import settings
from websockets.sync.client import connect

from apps.inference.local import prepare_models
from apps.surfaces.grpc.tenet_pb2 import AskRequest
from apps.surfaces.grpc.tenet_pb2_grpc import TenetStub
from tests.deploy.composed import ROLES, composed
from tests.loopback import serving
from tests.scripted import Says, ScriptedModel
from tests.story.test_sockets import visiting
from tests.world import RETURNS, eventually

QUESTION = "How long do I have to return a bike?"
ADDRESS_LIMIT = 3


@pytest.fixture(scope="module")
def provider():
    scripted = ScriptedModel()
    with serving(scripted.respond) as scripted.server:
        yield scripted


@pytest.fixture(scope="module")
def site(tmp_path_factory, provider):
    prepare_models(print)
    given = {"TENET_ALLOW_HOSTS": provider.server.address, "TENET_ADDRESS_MESSAGES_PER_MINUTE": ADDRESS_LIMIT}
    with composed(tmp_path_factory.mktemp("compose"), **given) as running:
        yield running
        assert "Traceback" not in running.logs(), running.logs()


@pytest.fixture(scope="module")
def api(site):
    """Of a tenant with one uploaded file."""
    key = json.loads(site.tenet("tenant", "create", "acme", "--json"))["api_key"]
    client = site.client(headers={"Authorization": f"Bearer {key}"})
    sent = client.post("/api/v1/documents/upload", files={"file": ("returns.md", RETURNS)}).raise_for_status()
    eventually(lambda: client.get(f"/api/v1/documents/{sent.json()['id']}").json()["status"] == "ready")
    return client


@pytest.fixture(scope="module")
def widget(api):
    return re.search('data-widget="(.+?)"', api.get("/api/v1/surfaces").json()["items"][0]["script_tag"])[1]


@pytest.fixture(scope="module")
def staff(site, api):
    """A browser that has logged in, and the answer to its login."""
    login = json.loads(site.tenet("user", "create", "staff@example.com", "--json"))
    site.tenet("user", "role", "staff@example.com", "agent", "--tenant", "acme")
    browser = site.client()
    token = re.search('name="csrfmiddlewaretoken" value="(.+?)"', browser.get("/admin/login/").text)[1]
    form = {**login, "csrfmiddlewaretoken": token}
    assert (
        browser.post("/admin/login/", data=form, headers={"Origin": "https://example.com"}).status_code == 403
    )
    return browser, browser.post("/admin/login/", data=form, headers={"Origin": site.url})


def test_staff_log_in_with_secure_cookies_and_open_the_desks_socket(site, staff):
    browser, answer = staff
    assert answer.status_code == 302
    assert [cookie.secure for cookie in browser.cookies.jar] == [True, True]
    page = browser.get("/admin/t/acme/")
    assert page.status_code == 200
    assert "Strict-Transport-Security" in page.headers  # Sent only if the proxy's word on TLS was believed.
    assert browser.get("/static/console/console.css").status_code == 200
    cookies = {"Cookie": page.request.headers["Cookie"]}
    address = f"{site.url.replace('https', 'wss')}/ws/desk/acme"
    with connect(
        address, ssl=site.trust(), origin=site.url, additional_headers=cookies, proxy=None
    ) as socket:
        assert socket.ping().wait(60)


def test_a_visitor_is_answered_over_the_widgets_socket(site, widget):
    with visiting(f"{site.url.replace('https', 'wss')}/ws/widget/{widget}", ssl=site.trust()) as visitor:
        visitor.ask("message", text=QUESTION)
        while "30 days" not in json.dumps(visitor.ask("sync")):
            visitor.next("changed")


def test_a_stream_arrives_while_the_model_is_still_writing(api, provider):
    arrived, waits = threading.Event(), []

    def wait_for_the_reader():
        waits.append(arrived.wait(60))
        return b": go on\n\n"

    provider.will(chat=Says(["First words. " * 40, wait_for_the_reader, "Last words."]))
    api.post(
        "/api/v1/providers", json={"name": "fake", "kind": "openai-compatible", "base_url": provider.url}
    )
    api.put("/api/v1/routes/chat", json={"models": ["fake/small"]}).raise_for_status()
    request = {"messages": [{"role": "user", "content": "Hi"}], "stream": True}
    with api.stream("POST", "/api/v1/chat", json=request) as response:
        lines = response.iter_lines()
        assert any("First words" in line for line in lines)
        arrived.set()
        assert "Last words" in "".join(lines)
    assert waits == [True]


def test_the_largest_upload_gets_through_and_a_larger_one_is_told_the_limit(api):
    def upload(size):
        return api.post("/api/v1/documents/upload", files={"file": ("big.pdf", bytes(size))})

    limit = settings.TENET_MAX_UPLOAD_BYTES
    largest = upload(limit)
    assert largest.is_success, largest.text
    api.delete(f"/api/v1/documents/{largest.json()['id']}").raise_for_status()
    refused = upload(limit + 2**20)
    assert (refused.status_code, f"{limit:,}" in refused.text) == (413, True)


def test_a_visitor_is_counted_by_their_own_address_whatever_they_claim(site, widget):
    def say(source, claimed):
        client = site.client(source, headers={"X-Forwarded-For": claimed})
        return client.post(f"/widget/{widget}", json={"type": "message", "text": "hi"}).status_code

    statuses = [say("127.0.0.2", f"127.0.1.{number}") for number in range(ADDRESS_LIMIT + 1)]
    assert statuses == [200] * ADDRESS_LIMIT + [429]
    assert say("127.0.0.3", "127.0.0.2") == 200


def test_grpc_shares_the_address(site, api):
    trust = grpc.ssl_channel_credentials(site.root_certificate.read_bytes())
    with grpc.secure_channel(site.url.removeprefix("https://"), trust) as channel:
        key = [("authorization", api.headers["Authorization"])]
        *stages, last = TenetStub(channel).AskWithProgress(AskRequest(question=QUESTION), metadata=key)
    assert stages and "30 days" in last.turn.text


def test_tenets_database_user_is_no_superuser_and_its_password_opens_no_other(site):
    password = site.services["postgres"]["environment"]["POSTGRES_PASSWORD"]
    server = {"host": "127.0.0.1", "port": site.ports["postgres"], "password": password, "dbname": "tenet"}
    with psycopg.connect(user="tenet", **server) as connection:
        assert connection.execute("SHOW is_superuser").fetchone() == ("off",)
    with pytest.raises(psycopg.OperationalError, match="authentication failed"):
        psycopg.connect(user="postgres", **server)


def test_each_role_stops_cleanly_and_the_console_comes_back_without_workers(site, staff):
    browser, _ = staff
    for role in ROLES:
        site.processes[role].terminate()
    assert {role: site.processes[role].wait(120) for role in ROLES} == dict.fromkeys(ROLES, 0)
    assert not site.health_check("web")

    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(browser.get, "/admin/t/acme/")  # The proxy holds it meanwhile.
        site.start_role("web")
        assert waiting.result().status_code == 200
    assert site.health_check("web")
    assert browser.get("/readyz").status_code == 503
