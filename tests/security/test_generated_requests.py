"""Schemathesis finds no 500, and no reply that the OpenAPI document misdescribes.

FUZZ_EXAMPLES=50 and another FUZZ_SEED look further than CI does.
No job runs, and `confinement` keeps what is generated from naming any server or program but the test's own.
"""

import json
import os
import platform
import socket
import subprocess
import sys
from urllib.parse import quote, urlencode

import pytest
import schemathesis
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from hypothesis import HealthCheck, Phase, given, seed, settings
from jsonschema import Draft202012Validator
from schemathesis import GenerationMode

from apps.common.rest.problems import CONTENT_TYPE
from apps.inference.local import prepare_models
from apps.inference.models import Provider
from apps.jobs.models import Job
from apps.sources.models.sync import Source
from apps.tenants.models import Tenant
from apps.tools.models import Server
from apps.webhooks.models import Webhook
from contract.current import current_files
from tests.belongings import furnish
from tests.fixtures import start_afresh
from tests.loopback import Reply, serving
from tests.security.confinement import confined
from tests.world import UserFactory, World, operator_api

EXAMPLES, SEED = int(os.environ.get("FUZZ_EXAMPLES", 3)), int(os.environ.get("FUZZ_SEED", 1))
METHODS = ["GET", "PUT", "PATCH", "POST", "DELETE"]


@pytest.fixture
def cell(database, settings, tmp_path):
    prepare_models(print, embedder_only=True)  # While it can still be downloaded.
    platform.processor()  # Vendors' SDKs ask for it, and the first time that runs `uname`.
    with (
        serving(lambda request: Reply({})) as server,
        confined(server.server_port, str(tmp_path / "none")) as cell,
    ):
        settings.TENET_ALLOW_HOSTS = [server.address]
        settings.TENET_TURN_SECONDS = 0  # No worker is running, so nothing waits for one.
        yield cell


def all_operations():
    files = current_files()
    for name in ("openapi.json", "openai-style.json"):
        # Schemathesis writes no TOML, so that route gets any text.
        document = json.loads(files[name].replace("application/toml", "text/plain"))
        for methods in document["paths"].values():
            for described in methods.values():
                del described["security"]  # The test's client holds a real key.
        yield from (found.ok() for found in schemathesis.openapi.from_dict(document).get_all_operations())


def a_tenants_things(cell):
    """A client, and the ids of one of everything."""
    start_afresh()
    world = World(Tenant.objects.get(slug="acme"))
    ids = furnish(world)
    with world.enter():
        Provider.objects.update(base_url=cell.url)
        Server.objects.update(url=cell.url)
        Webhook.objects.update(url=cell.url)
        Source.objects.update(endpoint=cell.url)
    return world.api, ids


def the_platforms_things(cell):
    start_afresh()
    api = operator_api()

    def made(path, method="POST", **body):
        response = api.call(method, f"/platform{path}", body)
        assert response.status_code < 300, response.text
        return response.json()

    made("/tenants", slug="spare")
    made("/tenants/spare/stdio-servers/local", "PUT", command=[cell.program])
    made("/prompts", name="shared", system="One.")
    made("/prompts/shared/versions", system="Two.")
    made("/prompts/shared/versions/1/publish")
    made("/prompts/shared/labels/staging", "PUT", version=2)
    provider = made("/providers", name="own", kind="openai-compatible", base_url=cell.url, credential="a-key")
    ids = {
        "provider_id": provider["id"],
        "secret_id": api.get("/platform/secrets").json()["items"][0]["id"],
        "budget_id": made("/tenants/spare/budgets", period="day", tokens=1000)["id"],
        "key_id": made("/keys", name="spare")["id"],
        "user_id": UserFactory().id,
        "job_id": Job.objects.create(kind="turn.run", queue="turns", dead_at="2030-01-01T00:00Z").id,
    }
    named = {"prompt_name": "shared", "version_number": 2, "prompt_label": "staging"}
    return api, ids | named | {"slug": "spare", "name": "local"}


def send(api, case, ids, cell):
    path = case.path.format(**{name: quote(str(value)) for name, value in ids.items()})
    query = dict(case.query or {}) | ({"dry_run": True} if case.media_type == "text/plain" else {})
    body, kind = cell.harmless(case.path, case.body), case.media_type or "application/json"
    if not isinstance(body, dict | list | str | bytes | int | float):
        content = b""
    elif kind.startswith("multipart/"):
        fields = {str(name): str(value) for name, value in (body if isinstance(body, dict) else {}).items()}
        file = SimpleUploadedFile("file.csv", fields.get("file", "").encode(errors="replace"))
        content, kind = encode_multipart(BOUNDARY, fields | {"file": file}), MULTIPART_CONTENT
    elif kind == "text/plain" and isinstance(body, str):
        content = body.encode(errors="replace")
    else:
        content = body if isinstance(body, bytes) else json.dumps(body, default=str)
    return api.client.generic(case.method, f"{path}?{urlencode(query, doseq=True)}", content, kind)


def fault_in(response):
    if response.exc_info:
        return repr(response.exc_info[1])
    if response.status_code >= 400 and response["Content-Type"] != CONTENT_TYPE:
        return "The error is not a problem document."
    if response.status_code == 500 or (response.status_code == 503 and "database" in response.text):
        return response.text
    return None


def mismatch_in(response, operation):
    """How a success differs from what the OpenAPI document says of it."""
    if (
        response.status_code not in (200, 201, 202)
        or response.get("Content-Type") != "application/json; charset=utf-8"
    ):
        return None
    described = operation.definition.raw["responses"].get(str(response.status_code))
    if described is None:
        return f"The status {response.status_code} is not in the document."
    schema = described.get("content", {}).get("application/json", {}).get("schema", {})
    validator = Draft202012Validator(schema | {"components": operation.schema.raw_schema["components"]})
    return next(
        (f"{each.json_path}: {each.message}" for each in validator.iter_errors(response.json())), None
    )


def explore(operation, api, ids, cell, faults):
    """Sends requests that fit the operation's schema, and some that do not. Returns the statuses."""
    statuses = set()
    api.client.raise_request_exception = False

    def try_one(case):
        response = send(api, case, ids, cell)
        statuses.add(response.status_code)
        if fault := fault_in(response) or mismatch_in(response, operation):
            faults.setdefault((operation.label, fault[:200]), (case.query, case.body))

    options = settings(
        database=None, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    fixed = {"path_parameters": {each.name: str(ids[each.name]) for each in operation.path_parameters}}
    takes_input = bool(len(operation.query) or len(operation.body))
    for mode in GenerationMode if takes_input else [GenerationMode.POSITIVE]:
        cases = operation.as_strategy(generation_mode=mode, **fixed)
        count = EXAMPLES if takes_input else 1
        seed(SEED)(settings(options, max_examples=count)(given(cases)(try_one)))()
    return statuses


@pytest.mark.parametrize("things", [a_tenants_things, the_platforms_things])
def test_no_generated_request_gets_a_500(cell, things):
    for_operators = things is the_platforms_things
    operations = [each for each in all_operations() if ("/platform/" in each.path) is for_operators]
    # What uses a thing up comes last, and parts go before what they are part of.
    operations.sort(key=lambda each: (METHODS.index(each.method.upper()), -each.path.count("/")))
    assert len(operations) > 40

    faults, never_found = {}, []
    api, ids = things(cell)
    for operation in operations:
        if explore(operation, api, ids, cell, faults) == {404} and "{" in operation.path:
            api, ids = things(cell)  # An earlier request used it up.
            if explore(operation, api, ids, cell, faults) == {404}:
                never_found.append(operation.label)
    assert not faults, "\n".join(f"{fault} from {sent!a}" for fault, sent in faults.items())
    assert (never_found, cell.refused) == ([], [])


def test_the_confinement_refuses_all_but_its_own_server(cell):
    socket.create_connection(("127.0.0.1", cell.port)).close()
    with serving(lambda request: Reply({})) as other:
        cell.refused.clear()  # A server looks up its own name as it starts.
        for attempt in (
            lambda: socket.create_connection(("127.0.0.1", other.server_port)),
            lambda: socket.getaddrinfo("localhost", cell.port),
            lambda: subprocess.run([sys.executable, "-c", ""]),
        ):
            with pytest.raises(PermissionError):
                attempt()
    assert [event for event, _ in cell.refused] == [
        "socket.connect",
        "socket.getaddrinfo",
        "subprocess.Popen",
    ]
    named = {"url": "a", "options": {"api_base": "a"}, "credential": "env://A"}
    assert cell.harmless("/providers", named) == {
        "url": cell.url,
        "base_url": cell.url,
        "options": {"api_base": cell.url},
        "credential": "envA",
    }
