"""Each way in starts a trace, or continues its caller's."""

import threading

import pytest

from apps.common.telemetry import exporting
from tests.loopback import Reply, plain_http, serving
from tests.surfaces.grpc.clients import Client, own_server
from tests.world import eventually

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
PARENT = f"00-{TRACE}-00f067aa0ba902b7-01"
SOON = {"OTEL_BSP_SCHEDULE_DELAY": "20"}

pytestmark = pytest.mark.usefixtures("worker")


@pytest.fixture
def post(web, acme):
    headers = {"Authorization": f"Bearer {acme.api.key}", "traceparent": PARENT}
    return lambda path, **body: plain_http.post(web + path, json=body, headers=headers, timeout=90)


def arrived(collector, *names):
    eventually(lambda: {span.name for span in collector.spans()} >= set(names))


def test_a_search_goes_to_a_worker_in_the_callers_trace(post, acme, exported):
    acme.learn()
    with exported(**SOON) as collector:
        post("/api/v1/search", query="returns").raise_for_status()
        arrived(collector, "POST /api/v1/search", "call sources.search")
    found, request = collector.span("retrieval documents"), collector.span("POST /api/v1/search")
    assert (found.trace, collector.ancestry(found)[:2]) == (TRACE, [request.name, "call sources.search"])
    assert request.attributes.items() >= {("agent.tenant", "acme"), ("http.response.status_code", 200)}


def test_a_stream_stays_in_its_requests_trace(post, acme, model, exported):
    model.serve(acme)
    with exported(**SOON) as collector:
        post("/api/v1/chat", messages=[{"role": "user", "content": "Hi"}], stream=True).raise_for_status()
        arrived(collector, "POST /api/v1/chat")
    call = collector.span("chat small")
    assert collector.ancestry(call) == ["POST /api/v1/chat", "model chat", "chat small"]
    assert call.attributes["gen_ai.request.stream"] is True


def test_a_page_is_named_by_its_pattern_and_takes_no_trace_from_a_browser(web, database, exported):
    paths = ["/readyz", "/demo/a-secret/?q=a-secret", "/admin/t/a-secret/desk/", "/a-secret"]
    with exported(**SOON) as collector:
        for path in paths:
            plain_http.get(web + path, headers={"traceparent": PARENT})
        arrived(collector, "GET")
    assert [span.name for span in collector.spans()] == [
        "GET /demo/<slug:slug>/",
        "GET /admin/t/<slug>/desk/",
        "GET",
    ]
    assert not collector.spans(TRACE) and "a-secret" not in collector.everything


def test_grpc_continues_its_callers_trace(acme, exported):
    with exported(**SOON) as collector, own_server() as channel:
        client = Client(channel, acme.api.key)
        client.metadata.append(("traceparent", PARENT))
        client.call("AskWithProgress", question="Hello")
        client.refusal("Ask", question="")
        arrived(collector, "job turn.run", "tenet.v1.Tenet/Ask", "tenet.v1.Tenet/AskWithProgress")
    assert collector.ancestry(collector.span("invoke_agent tenet"))[0] == "tenet.v1.Tenet/AskWithProgress"
    assert not any(span.failed for span in collector.spans(TRACE))


def test_turns_and_the_exit_do_not_wait_for_a_collector_that_hangs(post, monkeypatch):
    released, given_up = threading.Event(), threading.Event()

    def hang(request):
        released.wait(90) or given_up.set()
        return Reply(b"")

    with serving(hang) as collector:
        patient = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_EXPORTER_OTLP_TIMEOUT": "600"}
        for name, value in (patient | SOON).items():
            monkeypatch.setenv(name, value)
        exporting.start()
        try:
            post("/api/v1/ask", question="Hello")
            eventually(lambda: collector.requests)
            results = [post("/api/v1/ask", question="Hello").json()["result"] for _ in range(3)]
        finally:
            exporting.stop()
            released.set()
    assert results == ["smalltalk"] * 3 and not given_up.is_set()
