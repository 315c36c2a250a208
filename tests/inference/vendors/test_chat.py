"""What every chat adapter promises, whole and streamed."""

import itertools
import json
import threading
from dataclasses import replace

import pytest

from apps.inference.contract import Failure, Message, ProviderError, Stop, Tool, Usage
from tests.inference.vendors.cast import QUESTION, calling
from tests.inference.vendors.fakes.script import KEY, Script

pytestmark = pytest.mark.filterwarnings("ignore:.*is not a valid FinishReason")
chatting = calling("complete", "stream")

ADDRESS = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
PARAMETERS = {"type": "object", "properties": {"order": {"type": "integer"}, "to": ADDRESS}}
TOOLS = (Tool("find_order", "Finds an order.", PARAMETERS),)
CALLS = (("find_order", {"order": 7, "to": {"city": "Zürich"}}), ("find_order", {}))
SCHEMA = {"type": "object", "properties": {"days": {"type": "integer", "minimum": 1}}, "required": ["days"]}


def failure_of(call, **changes):
    with pytest.raises(ProviderError) as raised:
        call(**changes)
    assert len(call.server.requests) == 1
    return raised.value


@chatting
def test_a_plain_reply(call):
    reply = call()

    assert (reply.text, reply.stop, reply.tool_calls) == ("Returns take 30 days.", Stop.STOP, ())
    assert (call.heard.model, call.heard.max_tokens) == (call.vendor.model, 200)
    assert call.heard.said == [("system", "Be brief."), ("user", "How long do returns take?")]
    assert (call.heard.temperature, call.heard.schema, call.heard.tools) == (None, None, {})
    assert bool(call.vendor.is_stream(call.server.requests[0])) == (call.method == "stream")


@chatting
def test_each_stop_reason(call):
    for reason, stop in {**call.vendor.stops, "newly_invented": Stop.UNKNOWN}.items():
        call.will_say(stop=reason)
        reply = call()
        assert (reply.vendor_stop, reply.stop, reply.usage) == (reason, stop, Usage(100, 20))
    assert len(call.server.requests) == len(call.vendor.stops) + 1


@chatting
def test_a_reply_without_a_stop_reason_is_never_clean(call):
    call.will_say(stop=None)
    has_no_other_ending = call.method == "stream" and call.vendor.kind in (
        "openai-compatible",
        "mistral",
        "google",
    )

    if has_no_other_ending:
        assert failure_of(call).failure is Failure.BROKEN_REPLY
    else:
        assert call().stop is Stop.UNKNOWN


@chatting
def test_usage_includes_cached_and_reasoning_tokens(call):
    parts = {"cached_tokens": 30, "cache_write_tokens": 10, "reasoning_tokens": 5}
    usage = Usage(100, 20, **{name: parts[name] for name in call.vendor.reports})
    call.will_say(usage=usage)

    assert call().usage == usage


@chatting
def test_unbelievable_usage_is_no_usage(call):
    for usage in (Usage(-5, 20), Usage(100, -1), Usage(10**12, 20), Usage(0, 0)):
        call.will_say(usage=usage)
        assert call().usage is None


@chatting
def test_tool_calls_come_back_and_their_results_go_out(call):
    call.will_say(pieces=(), calls=CALLS)
    reply = call(tools=TOOLS)

    assert call.heard.tools == {"find_order": PARAMETERS}
    assert reply.stop is Stop.TOOL_CALLS
    assert tuple((each.name, each.arguments) for each in reply.tool_calls) == CALLS
    assert len({each.id for each in reply.tool_calls}) == 2

    results = [
        Message("tool", f"Found {at}", tool_call_id=each.id) for at, each in enumerate(reply.tool_calls)
    ]
    call(tools=TOOLS, messages=(*QUESTION, Message("assistant", "", reply.tool_calls), *results))

    first, second, *answers = call.heard.said[2:]
    assert (first[2:], second[2:]) == CALLS
    assert answers == [("result", first[1], "Found 0"), ("result", second[1], "Found 1")]


@chatting
@pytest.mark.parametrize("arguments", [[1, 2], {"order": float("nan")}], ids=["list", "nan"])
def test_tool_arguments_must_be_a_json_object(call, arguments):
    call.will_say(calls=(("find_order", arguments),))

    assert failure_of(call, tools=TOOLS).failure is Failure.BROKEN_REPLY


@chatting
def test_a_reply_that_is_cut_short_proposes_no_tool(call):
    reason = next(reason for reason, stop in call.vendor.stops.items() if stop is Stop.LENGTH)
    call.will_say(calls=CALLS, stop=reason)

    reply = call(tools=TOOLS)

    assert (reply.stop, reply.tool_calls) == (Stop.LENGTH, ())


@chatting
def test_a_schema_is_sent_in_the_form_that_the_vendor_enforces(call):
    call(schema=SCHEMA)

    closed = {
        **SCHEMA,
        "properties": {"days": {"type": "integer", "description": '{"minimum": 1}'}},
        "additionalProperties": False,
    }
    assert call.heard.schema == (SCHEMA if call.vendor.kind == "ollama" else closed)


@chatting
def test_a_schema_that_cannot_be_strict_still_reaches_the_model(call):
    free_form = {"type": "object", "additionalProperties": {"type": "integer"}}

    call(schema=free_form)

    assert call.heard.schema == free_form or json.dumps(free_form) in call.heard.said[0][1]
    assert b'"strict":true' not in call.server.requests[0].body.replace(b" ", b"")


@chatting
def test_temperature_goes_only_to_models_that_take_one(call):
    call(temperature=0)

    assert call.heard.temperature == (None if call.vendor.kind in ("anthropic", "openai", "bedrock") else 0)


@chatting
def test_stop_sequences_are_honoured(call):
    reply = call(stop_sequences=("ke 3",))

    if call.vendor.kind == "openai":
        assert (call.heard.stop_sequences, reply.text, reply.stop) == (None, "Returns ta", Stop.STOP)
    else:
        assert call.heard.stop_sequences == ["ke 3"]


@chatting
def test_what_postgresql_cannot_store_never_leaves(call):
    for bad in ("\x00", "\ud83d"):
        call.will_say(pieces=(f"a{bad}", "b😀"), calls=(("find_order", {f"k{bad}": [f"v{bad}"]}),))
        try:
            reply = call(tools=TOOLS)
        except ProviderError as error:  # Some SDKs refuse half of a surrogate pair themselves.
            assert (bad, error.failure) == ("\ud83d", Failure.BROKEN_REPLY)
        else:
            assert (reply.text, reply.tool_calls[0].arguments) == ("a�b😀", {"k�": ["v�"]})


@calling("stream")
def test_pieces_arrive_at_once_and_closing_the_stream_hangs_up(call):
    hung_up, opening = threading.Event(), call.vendor.until_text(Script())

    def endless():
        try:
            yield from opening
            for _ in itertools.takewhile(lambda _: not hung_up.wait(0.01), range(3000)):
                yield opening[-1]
        except GeneratorExit:
            hung_up.set()

    call.server.respond = lambda request: replace(call.vendor.reply(request, Script()), body=endless())
    stream = call.adapter.stream(call.request())

    assert next(stream) == "Returns take "
    stream.close()
    assert hung_up.wait(20)


@calling("stream")
def test_a_stream_that_ends_early_is_broken(call):
    call.will_send(iter(call.vendor.until_text(Script())))

    assert failure_of(call).failure is Failure.BROKEN_REPLY


@calling("stream")
def test_a_stream_whose_connection_drops_is_broken(call):
    def dropped():
        yield from call.vendor.until_text(Script())
        raise ConnectionError

    call.will_send(dropped())

    assert failure_of(call).failure is Failure.BROKEN_REPLY


@calling("stream")
def test_an_error_inside_a_stream_is_a_failure(call):
    call.will_send(iter([*call.vendor.until_text(Script()), call.vendor.error_event(f"Overloaded, {KEY}")]))

    error = failure_of(call)

    if call.vendor.kind == "mistral":  # Its streams have no error event, only the finish reason.
        assert error.failure is Failure.BROKEN_REPLY
    else:
        assert (error.failure, str(error)) == (Failure.SERVER, "The provider failed: Overloaded, ***")
