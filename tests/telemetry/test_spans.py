import json

import pytest
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

from apps.common.errors import InvalidInput
from apps.common.telemetry import exporting, names
from apps.conversations.inbound import ask
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM
from tests.actions.conftest import Chat
from tests.scripted import drafts, fails, proposes

QUESTION = "How long do I have to return a bike? I am zebedee@example.com."
QUOTE = "You can return a bike within 30 days of delivery."
PRICED = {"prices": {"*": {"input": 1000, "output": 2000}}}


def answered(question=QUESTION):
    turn = ask(question, surface="api", actor=SYSTEM)
    drain("turns")
    turn.refresh_from_db()
    return turn


@pytest.fixture
def agent(in_acme, model):
    in_acme.learn(QUOTE)
    model.serve(in_acme, "answer", provider=PRICED)
    model.will(draft=drafts((QUOTE, QUOTE)), rewrite={"question": ""})
    return in_acme


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_a_turn_says_what_it_decided_and_cost_and_not_what_was_said(agent, model, exported, protocol):
    with exported(protocol) as collector:
        turn = answered()
    calls = [span for span in collector.spans() if span.name == "chat small"]
    assert len(calls) == len(model.calls())
    attributes = collector.span("invoke_agent tenet").attributes
    assert "tenet.answer@1" in attributes.pop("agent.prompt_version")
    assert attributes == {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.provider.name": "tenet",
        "gen_ai.agent.name": "tenet",
        "gen_ai.conversation.id": str(turn.conversation_id),
        "agent.turn_id": str(turn.id),
        "agent.tenant": "acme",
        "agent.surface": "api",
        "agent.intent": "question",
        "agent.verdict": "supported",
        "agent.outcome": "answered",
        "agent.cost": pytest.approx(0.04 * len(calls)),
    }
    assert collector.ancestry(calls[0])[1:] == [
        "invoke_agent tenet",
        "stage draft",
        "model answer",
        "chat small",
    ]
    assert calls[0].attributes.items() >= {
        ("gen_ai.operation.name", "chat"),
        ("gen_ai.provider.name", "openai-compatible"),
        ("gen_ai.request.model", "small"),
        ("gen_ai.usage.input_tokens", 20),
        ("gen_ai.usage.output_tokens", 10),
        ("gen_ai.output.type", "json"),
    }
    for part in ("dense", "keyword", "fuse", "rerank"):
        assert collector.ancestry(collector.span(f"search {part}"))[2:4] == [
            "stage retrieve",
            "retrieval documents",
        ]
    assert not any(span.failed for span in collector.spans())
    assert not any(word in collector.everything for word in ("bike", "zebedee", "30 days"))


def test_text_is_sent_on_request_with_personal_data_redacted(agent, exported):
    with exported(OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT="true") as collector:
        turn = answered()
    attributes = collector.span("invoke_agent tenet").attributes
    [asked], [replied] = (json.loads(attributes[f"gen_ai.{side}.messages"]) for side in ("input", "output"))
    assert asked["parts"][0]["content"].startswith("How long do I have to return a bike?")
    assert replied["parts"] == [{"type": "text", "content": turn.reply.text}]
    assert "bike" in collector.span("retrieval documents").attributes["gen_ai.retrieval.query.text"]
    assert "zebedee" not in collector.everything


def test_a_tool_call_is_in_the_trace_of_its_turn(agent, model, shop, exported):
    shop.connect(agent)
    shop.allow(agent, "get_order")
    reply = drafts(("Order 1042 ships on Friday.", "Order 1042 ships on: Friday."))
    model.will(draft=[proposes("shop/get_order", order_id=1042), reply])
    with exported() as collector:
        assert Chat().say("Where is my order 1042?").result == "answered"
    call = collector.span("execute_tool shop/get_order")
    turns = [span for span in collector.spans(call.trace) if span.name == "invoke_agent tenet"]
    assert [span.attributes.get("agent.outcome") for span in turns] == [None, "answered"]
    assert call.attributes["gen_ai.tool.name"] == "shop/get_order"
    assert "Friday" not in collector.everything


def test_each_attempt_is_a_span_and_only_the_failed_one_is_an_error(acme, model, exported):
    model.serve(acme, "chat", ["fake/big", "fake/small"])
    model.will(big=fails(500))
    with exported() as collector:
        acme.api.post("/chat", {"messages": [{"role": "user", "content": "Hi"}]})
    assert [(span.name, span.failed, span.attributes.get("error.type")) for span in collector.spans()] == [
        ("model chat", False, None),
        ("chat big", True, "server"),
        ("chat small", False, None),
    ]
    assert "It went wrong" not in collector.everything


def test_a_crash_is_named_by_its_type_alone(in_acme, exported, monkeypatch):
    def crash(text):
        raise ValueError(text)

    monkeypatch.setattr("apps.conversations.turn.classify", crash)
    with exported() as collector:
        answered()
    failed = {span.name: span.attributes["error.type"] for span in collector.spans() if span.failed}
    assert failed == dict.fromkeys(["job turn.run", "invoke_agent tenet", "stage intent"], "ValueError")
    assert "zebedee" not in collector.everything


def test_work_for_later_starts_a_trace_of_its_own(in_acme):
    answered("Hello")
    assert set(Job.objects.filter(kind="outcomes.settle").values_list("traceparent", flat=True)) == {""}


def test_the_names_are_the_conventions_own():
    ours = {name for name in vars(names).values() if str(name).startswith("gen_ai.")}
    assert len(ours) > 20 and ours <= {
        each for each in vars(gen_ai_attributes).values() if isinstance(each, str)
    }


@pytest.mark.parametrize(
    ("variables", "on"),
    [
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": ""}, (False, False)),
        ({"OTEL_SDK_DISABLED": "True"}, (False, False)),
        ({"OTEL_TRACES_EXPORTER": "none"}, (False, True)),
        ({"OTEL_METRICS_EXPORTER": "none"}, (True, False)),
    ],
)
def test_the_standard_variables_turn_it_off(exported, variables, on):
    with exported(**variables):
        assert (bool(exporting.tracer), bool(exporting.meter)) == on


def test_an_unknown_protocol_is_named(exported):
    with pytest.raises(InvalidInput, match="not 'http/json'"), exported("http/json"):
        pass
