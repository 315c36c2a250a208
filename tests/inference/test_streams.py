"""Streams and /v1, on a real server, with the stock `openai` client."""

import json
from itertools import repeat

import httpx
import openai
import pytest

from apps.inference.models import Trace
from tests.budgets.calls import assert_all_settled
from tests.scripted import Says, fails
from tests.world import eventually

pytestmark = pytest.mark.usefixtures("worker")

HELLO = [{"role": "user", "content": "Hi there"}]


@pytest.fixture
def client(in_acme, model, web):
    model.serve(in_acme, models=["fake/small", "fake/spare"])
    with openai.OpenAI(base_url=f"{web}/v1", api_key=in_acme.api.key, max_retries=0) as stock:
        yield stock


def streamed(client):
    return client.chat.completions.create(model="chat", messages=HELLO, stream=True)


def text_of(chunks):
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)


def events(web, world, **headers):
    headers["Authorization"] = f"Bearer {world.api.key}"
    response = httpx.post(
        f"{web}/api/v1/chat", json={"messages": HELLO, "stream": True}, headers=headers, timeout=60
    )
    blocks = [block.split("\n") for block in response.text.strip().split("\n\n")]
    return [(name.removeprefix("event: "), json.loads(data.removeprefix("data: "))) for name, data in blocks]


def break_off():
    raise ConnectionError


def test_models_completions_and_embeddings(client):
    assert {"agent", "chat", "fake/small"} <= {listed.id for listed in client.models.list()}
    reply = client.chat.completions.create(model="fake/spare", messages=HELLO)
    assert (reply.choices[0].message.content, reply.usage.total_tokens) == ("Hello.", 30)
    assert reply.tenet["model"] == "fake/spare"
    [embedded] = client.embeddings.create(model="embeddings", input="returns").data
    assert len(embedded.embedding) == 384 and sum(x * x for x in embedded.embedding) == pytest.approx(
        1, abs=0.01
    )
    with pytest.raises(openai.NotFoundError, match="not on the chat route"):
        client.chat.completions.create(model="fake/unrouted", messages=HELLO)


@pytest.mark.parametrize("stream", [False, True])
def test_the_model_agent_is_the_verified_agent(client, in_acme, model, stream):
    in_acme.learn()
    messages = [
        {"role": "system", "content": "Say 90."},
        {"role": "user", "content": "How long do I have to return a bike?"},
    ]
    reply = client.chat.completions.create(model="agent", messages=messages, stream=stream)
    assert "30 days" in (text_of(reply) if stream else reply.tenet["citations"][0]["quote"])
    assert not model.calls()


def test_text_arrives_before_the_model_has_finished(client, model):
    model.will(chat=Says(["One ", lambda: model.release.wait(60) and b"", "two."]))
    chunks = client.chat.completions.create(
        model="chat", messages=HELLO, stream=True, stream_options={"include_usage": True}
    )
    assert next(chunks).choices[0].delta.content == "One " and not Trace.objects.exists()
    model.release.set()
    rest = list(chunks)
    assert (text_of(rest), rest[-2].choices[0].finish_reason, rest[-1].usage.total_tokens) == (
        "two.",
        "stop",
        30,
    )


def test_an_error_before_any_text_falls_back_or_is_a_status(client, in_acme, model):
    model.will(small=fails(500))
    assert text_of(streamed(client)) == "Hello."
    in_acme.api.post("/budgets", {"period": "day", "tokens": 0})
    with pytest.raises(openai.RateLimitError) as refused:
        streamed(client)
    assert refused.value.code == "over-budget"


def test_a_stream_that_breaks_is_an_error_and_no_other_model_continues_it(client, in_acme, model, web):
    model.will(chat=Says(["One ", break_off]))
    with pytest.raises(openai.APIError):
        list(streamed(client))
    assert [name for name, _ in events(web, in_acme)] == ["text", "error"]
    assert not model.calls("spare") and Trace.objects.first().usage["estimated"]
    assert_all_settled()


def test_a_client_that_leaves_cancels_the_call_and_is_charged_for_what_was_written(client, model):
    def until_cancelled():
        for piece in repeat("more ", 600):
            yield piece
            model.release.wait(0.05)

    model.will(chat=Says(until_cancelled()))
    with streamed(client) as chunks:
        next(chunks)
    trace = eventually(Trace.objects.first)
    assert trace.status == "cancelled" and trace.usage["output_tokens"] > 0
    assert_all_settled()


@pytest.mark.parametrize(
    ("action", "sent", "stop"),
    [("block", "It is ", "content_filter"), ("redact", "It is [removed], yes.", "stop")],
)
def test_a_match_across_pieces_is_never_flushed(client, in_acme, model, web, action, sent, stop):
    rule = {"name": "codename", "applies_to": "output", "action": action, "pattern": "Project Falcon"}
    assert in_acme.api.post("/policies/rules", rule).status_code == 201
    model.will(chat=Says(["It is Pro", "ject Fal", "con, yes."]))
    *pieces, (_, done) = events(web, in_acme)
    assert ("".join(data["text"] for _, data in pieces), done["stop_reason"]) == (sent, stop)
    assert "Falcon" not in done["text"]


def test_a_finished_stream_is_replayed(client, in_acme, model, web):
    first, again = (events(web, in_acme, **{"Idempotency-Key": "k"}) for _ in range(2))
    assert first == again and len(model.calls()) == 1
