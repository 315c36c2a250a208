"""The CLI beside a running `tenet up`, and what only the real web server does."""

import json

import httpx
import pytest

from tests.loopback import Reply, serving
from tests.world import RETURNS


def test_ingest_goes_on_past_a_bad_file_and_ask_cites_the_rest(stack, tmp_path):
    api = stack.new_tenant("by-hand")
    (tmp_path / "returns.md").write_text(RETURNS)
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.7 no")
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    page = Reply(b"<title>Hours</title><p>The shop opens at nine every day.</p>", content_type="text/html")
    with serving(lambda request: page, port=stack.allowed_port) as site:
        done = stack.run("ingest", "--tenant", "by-hand", tmp_path, tmp_path / "missing.txt", site.url)
    errors = [line for line in done.stderr.splitlines() if "Error" in line]
    assert (done.returncode, done.stdout, len(errors)) == (1, "Indexed 2 documents.\n", 2)
    assert "skipping 1 file of another kind." in done.stderr
    assert {item["title"] for item in api.get("/documents?status=ready").json()["items"]} == {
        "Returns",
        "Hours",
    }

    asked = stack.run("ask", "--tenant", "by-hand", "How long do I have to return a bike?", "--json")
    turn = json.loads(asked.stdout)
    assert turn["result"] == "answered" and turn["citations"][0]["quote"] in RETURNS


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["tenant", "create", "public"], "reserved"),
        (["tenant", "create", "demo"], "already"),
        (["ask", "--tenant", "nowhere", "Hello"], "no tenant 'nowhere'"),
        (["ask", "--tenant", "demo", " "], "empty"),
    ],
)
def test_a_mistake_is_one_line(stack, arguments, cause):
    done = stack.run(*arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert cause in done.stderr


@pytest.mark.parametrize("content", [lambda: b" " * (11 << 20), lambda: iter([b" " * (1 << 20)] * 11)])
def test_an_oversized_body_is_refused_with_or_without_a_length(stack, content):
    key = {"Authorization": f"Bearer {stack.operator_key}"}
    response = httpx.post(f"{stack.url}/api/v1/documents", content=content(), headers=key)
    assert (response.status_code, response.headers["Content-Type"]) == (413, "application/problem+json")


def test_the_openapi_document_describes_the_contract(stack):
    paths = httpx.get(f"{stack.url}/api/v1/openapi.json").json()["paths"]
    assert {"/api/v1/ask", "/api/v1/search", "/api/v1/verify", "/api/v1/handoffs"} <= paths.keys()
