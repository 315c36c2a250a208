"""What is particular to one vendor."""

import re

import pytest

from apps.inference.contract import Failure, Message, ProviderError, Stop, Tool, ToolCall, Usage
from tests.inference.vendors.cast import QUESTION, calling
from tests.inference.vendors.fakes.bedrock import frame
from tests.inference.vendors.fakes.google import SIGNATURE
from tests.inference.vendors.fakes.script import Script, sse
from tests.loopback import Reply

SCHEMA = {"type": "object", "properties": {"days": {"type": "integer"}}, "required": ["days"]}
TOOLS = (Tool("find_order", "", {}),)
FOREIGN_CALL = (
    *QUESTION,
    Message("assistant", "Looking.", (ToolCall("functions.find_order:0", "find_order", {}),)),
    Message("tool", "Found", tool_call_id="functions.find_order:0"),
)


def chat(*kinds):
    return calling("complete", "stream", kinds=kinds)


@chat("openai-compatible")
def test_a_minimal_server_is_enough_even_for_a_stream(call):
    call.server.respond = lambda request: Reply(
        {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}
    )

    reply = call()

    assert (reply.text, reply.stop, reply.usage) == ("Hi", Stop.STOP, None)


@calling("stream", kinds=["openai-compatible"])
def test_streamed_tool_calls_need_no_ids_or_numbers(call):
    fragments = [
        {"name": "a", "arguments": '{"x":'},
        {"arguments": "1}"},
        {"name": "b", "arguments": {"y": 2}},
    ]
    chunks = [{"choices": [{"delta": {"tool_calls": [{"function": each}]}}]} for each in fragments]
    call.will_send(b"".join(map(sse, [*chunks, {"choices": [{"finish_reason": "stop"}]}])))

    reply = call()

    assert reply.stop is Stop.TOOL_CALLS
    assert [(each.name, each.arguments) for each in reply.tool_calls] == [("a", {"x": 1}), ("b", {"y": 2})]


@chat("openai-compatible")
def test_a_refusal_is_not_a_clean_stop(call):
    chunk = {
        "choices": [{"delta": {"refusal": "No."}, "message": {"refusal": "No."}, "finish_reason": "stop"}]
    }
    call.will_send(sse(chunk) if call.method == "stream" else chunk)

    assert call().stop is Stop.REFUSAL


@chat("openai-compatible", "anthropic", "bedrock", "mistral")
def test_wanting_a_tool_without_naming_one_is_not_clean(call):
    call.will_say(stop=call.vendor.tool_stop)

    assert call().stop is Stop.ERROR


@chat("openai")
def test_a_reply_that_used_every_token_is_cut_off_whatever_its_status(call):
    call.will_say(stop="completed", usage=Usage(100, 200))

    assert call(max_tokens=200).stop is Stop.LENGTH


@chat("anthropic")
def test_a_server_other_than_anthropics_is_also_told_the_schema(call):
    call(schema=SCHEMA)

    assert '"days"' in call.heard.said[0][1]


@chat("openai", "bedrock")
def test_older_models_still_get_a_temperature(call):
    call(model={"openai": "gpt-4.1-mini", "bedrock": "amazon.nova-pro-v1:0"}[call.vendor.kind], temperature=0)

    assert call.heard.temperature == 0


@chat("anthropic", "bedrock", "google")
def test_a_history_starts_with_the_user_and_has_no_blank_turn(call):
    said = [
        ("assistant", "Hello"),
        ("user", "One"),
        ("assistant", " "),
        ("system", "Be brief."),
        ("user", "Two"),
    ]

    call(messages=tuple(Message(*each) for each in said))

    assert [role for role, _ in call.heard.said] == ["system", "user", "assistant", "user", "user"]


@chat("anthropic", "bedrock", "mistral")
def test_another_vendors_call_ids_are_made_acceptable(call):
    call(messages=FOREIGN_CALL)

    proposed, result = call.heard.said[-2:]
    assert proposed[1] == result[1]
    assert re.fullmatch("[a-z0-9]{9}", result[1])
    assert bool(call.heard.tools) == (call.vendor.kind == "bedrock")


@chat("google", "mistral", "ollama")
def test_beside_tools_a_schema_is_put_in_words(call):
    call(schema=SCHEMA, tools=TOOLS)

    assert (call.heard.schema, call.heard.tools) == (
        None,
        {"find_order": {"type": "object", "properties": {}}},
    )
    assert '"days"' in call.heard.said[0][1]


@calling("complete", kinds=["bedrock"])
@pytest.mark.parametrize(
    "model",
    ["amazon.nova-pro-v1:0", "us.anthropic.claude-sonnet-4-20250514-v1:0", "anthropic.claude-3-5-haiku"],
)
def test_bedrock_models_that_reject_a_schema_are_told_it(call, model):
    call(model=model, schema=SCHEMA)

    assert call.heard.schema is None
    assert '"days"' in call.heard.said[0][1]


@calling("stream", kinds=["bedrock"])
def test_bedrock_can_throttle_inside_a_stream(call):
    call.will_send(frame("throttlingException", {"message": "Slow down"}, "exception"))

    with pytest.raises(ProviderError, match="Slow down") as raised:
        call()

    assert raised.value.failure is Failure.RATE_LIMITED


@chat("google")
def test_a_thought_signature_goes_back_unchanged(call):
    call.will_say(calls=(("find_order", {}),))
    (proposed,) = call(tools=TOOLS).tool_calls

    call(
        messages=(*QUESTION, Message("assistant", "", (proposed,)), Message("tool", "Found", (), proposed.id))
    )

    assert call.server.requests[-1].json["contents"][1]["parts"][0]["thoughtSignature"] == SIGNATURE


@chat("google")
def test_a_blocked_prompt_is_filtered(call):
    blocked = {"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": {"promptTokenCount": 9}}
    call.will_send(sse(blocked) if call.method == "stream" else blocked)

    reply = call()

    assert (reply.stop, reply.usage.input_tokens) == (Stop.CONTENT_FILTER, 9)


@calling("complete", kinds=["google"])
def test_googles_400_for_a_bad_key_is_about_the_credential(call):
    call.will_send(
        {"error": {"message": "API key not valid.", "details": [{"reason": "API_KEY_INVALID"}]}}, 400
    )

    with pytest.raises(ProviderError, match="refused the credential"):
        call()


@calling("complete", kinds=["mistral"])
def test_mistrals_thinking_is_not_part_of_the_reply(call):
    body = call.vendor.whole(Script())
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    body["choices"][0]["message"]["content"] = [thinking, {"type": "text", "text": "Yes."}]
    call.will_send(body)

    assert call().text == "Yes."


@calling(kinds=["ollama"])
def test_ollama_is_always_given_a_context_size(call):
    call()
    call.connect(options={"context_tokens": 32_768})
    call()

    assert [request.json["options"]["num_ctx"] for request in call.server.requests] == [8192, 32_768]


@chat("anthropic")
def test_anthropic_is_asked_to_cache_a_shared_prefix(call):
    call(messages=(Message("user", "The document.", ends_prefix=True), *QUESTION))
    blocks = call.server.requests[-1].json["messages"][0]["content"]
    assert [block.get("cache_control") for block in blocks] == [{"type": "ephemeral"}, None]


@pytest.mark.parametrize(("model", "points"), [("us.anthropic.claude-haiku-4-5", 1), ("meta.llama3-8b", 0)])
@chat("bedrock")
def test_bedrock_gets_a_cache_point_only_for_models_that_take_one(call, model, points):
    call(model=model, messages=(Message("user", "The document.", ends_prefix=True), *QUESTION))
    blocks = call.server.requests[-1].json["messages"][0]["content"]
    assert blocks[1:-1] == [{"cachePoint": {"type": "default"}}] * points
