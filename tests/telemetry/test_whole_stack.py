import subprocess
import sys

from tests.stack import running_stack
from tests.surfaces.telegram.fake import telegram
from tests.telemetry.collector import collecting
from tests.world import RETURNS, eventually


def test_one_trace_runs_from_a_webhook_through_the_workers_to_the_send(tmp_path, monkeypatch):
    with collecting("grpc") as collector:
        soon = {"OTEL_BSP_SCHEDULE_DELAY": "100", "OTEL_METRIC_EXPORT_INTERVAL": "2000"}
        for name, value in (collector.environment | soon).items():
            monkeypatch.setenv(name, value)
        with running_stack(tmp_path) as stack, telegram("webhook", port=stack.allowed_port) as fake:
            api = stack.new_tenant("traced")
            api.post("/documents", json={"external_id": "returns", "title": "Returns", "text": RETURNS})
            eventually(lambda: api.get("/documents?status=ready").json()["count"])
            fake.attach(
                api.post("/surfaces", json={"kind": "telegram", "name": "Bot", **fake.fields()}).json()
            )
            fake.say("How long do I have to return a bike?", user=1)
            fake.wait_for(1, user=1)
            send, *_ = eventually(
                lambda: [each for each in collector.spans() if each.name == "job surface.send"]
            )
            eventually(lambda: len(collector.ancestry(send)) == 6 and collector.points("agent.queue.lag"))
    assert collector.ancestry(send) == [
        "POST /hooks/<slug:slug>/<uuid:surface_id>",
        *(
            "job surface.receive",
            "job turn.run",
            "invoke_agent tenet",
            "job message.deliver",
            "job surface.send",
        ),
    ]
    trace = collector.spans(send.trace)
    assert {"search rerank", "stage verify"} <= {span.name for span in trace}
    assert {span.attributes["agent.tenant"] for span in trace} == {"traced"}
    assert len({span.process for span in trace}) > 1
    assert "Traceback" not in stack.log.read_text() and "bike" not in collector.everything


def test_by_default_no_exporter_is_loaded(services):
    loaded = "import sys, tenet.asgi, tenet.celery; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", loaded], capture_output=True, text=True, check=True
    ).stdout
    assert "opentelemetry.trace" in modules and "opentelemetry.exporter" not in modules
