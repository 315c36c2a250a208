"""Amazon Bedrock: Converse, ConverseStream and Titan embeddings."""

import json
import re
from collections.abc import Iterable
from typing import Any

from botocore.exceptions import EventStreamError

from apps.inference.adapters import aws
from apps.inference.adapters.base import Chat, Embedder, Pieces
from apps.inference.adapters.call import Call
from apps.inference.adapters.failures import failed
from apps.inference.adapters.history import alternating, tool_names, with_call_ids
from apps.inference.adapters.replies import completion, dig, usage
from apps.inference.adapters.schemas import parameters_of, strict_schema, with_schema_in_words
from apps.inference.contract import (
    Completion,
    Embeddings,
    Failure,
    Message,
    Purpose,
    Request,
    Stop,
    Tool,
    Usage,
)

STOPS = {
    "end_turn": Stop.STOP,
    "stop_sequence": Stop.STOP,
    "tool_use": Stop.TOOL_CALLS,
    "max_tokens": Stop.LENGTH,
    "model_context_window_exceeded": Stop.LENGTH,
    "guardrail_intervened": Stop.CONTENT_FILTER,
    "content_filtered": Stop.CONTENT_FILTER,
    "malformed_model_output": Stop.ERROR,
    "malformed_tool_use": Stop.ERROR,
}
STREAM_FAILURES = {"throttlingException": Failure.RATE_LIMITED, "validationException": Failure.REJECTED}
DEFAULT_REGION = "us-east-1"
# An ARN may stand for any model.
REJECTS_TEMPERATURE = re.compile(r"anthropic\.|openai\.|^arn:")
# Claude from 4.5 on. Many other models reject a schema, so all are told it in words.
TAKES_SCHEMA = re.compile(r"anthropic\.claude-[a-z]+-(4-[5-9]|[5-9])\b")
# Other models reject one.
TAKES_CACHE_POINT = re.compile(r"anthropic\.claude-(3-7|3-5-haiku|[a-z]+-[4-9])|amazon\.nova")


class Bedrock(Chat, Embedder):
    needs_credential = False
    batch_texts = 1

    def _call(self, seconds: float) -> Call:
        region = self.connection.options.get("region", DEFAULT_REGION)
        url = self.base_url or f"https://bedrock-runtime.{region}.amazonaws.com"
        return aws.AwsCall(self.connection, seconds, self._key(), url=url, region=region)

    def _complete(self, call: Call, request: Request) -> Completion:
        reply = aws.run(call, "converse", **_parameters(request))
        blocks = reply["output"]["message"]["content"]
        uses = [block["toolUse"] for block in blocks if "toolUse" in block]
        return completion(
            "".join(block.get("text", "") for block in blocks),
            reply.get("stopReason"),
            STOPS,
            _usage(reply),
            [(use["toolUseId"], use["name"], use["input"]) for use in uses],
        )

    def _stream(self, call: Call, request: Request) -> Pieces:
        try:
            yield from _pieces(aws.run(call, "converse_stream", **_parameters(request))["stream"])
        except EventStreamError as error:
            failure = STREAM_FAILURES.get(dig(error.response, "Error", "Code"), Failure.SERVER)
            raise failed(failure, dig(error.response, "Error", "Message")) from None

    def _embed(self, call: Call, model: str, texts: list[str], purpose: Purpose) -> Embeddings:
        reply = aws.run(
            call, "invoke_model", modelId=model, body=json.dumps({"inputText": texts[0]}).encode()
        )
        body = json.loads(reply["body"].read())
        return Embeddings([body["embedding"]], usage(body.get("inputTextTokenCount"), 0))


def _parameters(request: Request) -> dict[str, Any]:
    settings: dict[str, Any] = {"maxTokens": request.max_tokens}
    sent: dict[str, Any] = {"modelId": request.model, "inferenceConfig": settings}
    if TAKES_SCHEMA.search(request.model) and (schema := strict_schema(request.schema or {})):
        structure = {"jsonSchema": {"name": "reply", "schema": json.dumps(schema)}}
        sent["outputConfig"] = {"textFormat": {"type": "json_schema", "structure": structure}}
    else:
        request = with_schema_in_words(request)
    system, turns = alternating(with_call_ids(request.messages, r"[A-Za-z0-9_-]{1,64}"))
    sent["messages"] = [
        {"role": role, "content": [block for message in turn for block in _blocks(message, request.model)]}
        for role, turn in turns
    ]
    if system:
        sent["system"] = [{"text": system}]
    if request.temperature is not None and not REJECTS_TEMPERATURE.search(request.model):
        settings["temperature"] = min(request.temperature, 1)
    if request.stop_sequences:
        settings["stopSequences"] = list(request.stop_sequences)
    # A history with tool calls is rejected unless tools are declared.
    earlier = [
        Tool(name, "No longer available.", {}) for name in sorted(set(tool_names(request.messages).values()))
    ]
    if tools := request.tools or earlier:
        sent["toolConfig"] = {"tools": [_tool(tool) for tool in tools]}
    return sent


def _tool(tool: Tool) -> dict[str, Any]:
    described = {"name": tool.name, "description": tool.description or tool.name}
    return {"toolSpec": {**described, "inputSchema": {"json": parameters_of(tool)}}}


def _blocks(message: Message, model: str) -> list[dict[str, Any]]:
    if message.role == "tool":
        content = [{"text": message.content.strip() or "(empty)"}]
        return [{"toolResult": {"toolUseId": message.tool_call_id, "content": content}}]
    text: list[dict[str, Any]] = [{"text": message.content}] if message.content.strip() else []
    if text and message.ends_prefix and TAKES_CACHE_POINT.search(model):
        text.append({"cachePoint": {"type": "default"}})
    return [
        *text,
        *(
            {"toolUse": {"toolUseId": call.id, "name": call.name, "input": dict(call.arguments)}}
            for call in message.tool_calls
        ),
    ]


def _pieces(events: Iterable[Any]) -> Pieces:
    text, stop, used = [], None, None
    calls: dict[int, list[str]] = {}
    for event in events:
        match event:
            case {"contentBlockStart": {"contentBlockIndex": index, "start": {"toolUse": use}}}:
                calls[index] = [use["toolUseId"], use["name"], ""]
            case {"contentBlockDelta": {"contentBlockIndex": index, "delta": {"toolUse": use}}}:
                calls[index][2] += use["input"]
            case {"contentBlockDelta": {"delta": {"text": piece}}}:
                text.append(piece)
                yield piece
            case {"messageStop": stop}:
                pass
            case {"metadata": metadata}:
                used = _usage(metadata)
    if stop is not None:
        yield completion("".join(text), stop.get("stopReason"), STOPS, used, map(tuple, calls.values()))


def _usage(reply: Any) -> Usage | None:
    return usage(
        dig(reply, "usage", "inputTokens"),
        dig(reply, "usage", "outputTokens"),
        cached=dig(reply, "usage", "cacheReadInputTokens"),
        cache_write=dig(reply, "usage", "cacheWriteInputTokens"),
        cache_is_extra=True,
    )


ADAPTER = Bedrock
