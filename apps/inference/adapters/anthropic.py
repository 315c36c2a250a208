"""Anthropic's Messages API."""

from collections.abc import Iterable
from typing import Any

import anthropic

from apps.inference.adapters.base import Chat, Pieces
from apps.inference.adapters.call import PLACEHOLDER_KEY, Call
from apps.inference.adapters.failures import complaint, failed
from apps.inference.adapters.history import alternating, with_call_ids
from apps.inference.adapters.replies import completion, dig, usage
from apps.inference.adapters.schemas import parameters_of, strict_schema, with_schema_in_words
from apps.inference.contract import Completion, Failure, Message, Request, Stop, Usage

STOPS = {
    "end_turn": Stop.STOP,
    "stop_sequence": Stop.STOP,
    "tool_use": Stop.TOOL_CALLS,
    "max_tokens": Stop.LENGTH,
    "model_context_window_exceeded": Stop.LENGTH,
    "pause_turn": Stop.LENGTH,
    "refusal": Stop.REFUSAL,
    "schema_enforcement_failed": Stop.ERROR,
}
STREAM_FAILURES = {"rate_limit_error": Failure.RATE_LIMITED, "invalid_request_error": Failure.REJECTED}


class Anthropic(Chat):
    default_url = "https://api.anthropic.com"

    def _complete(self, call: Call, request: Request) -> Completion:
        reply = self._create(call, request, stream=False)
        return completion(
            "".join(block.text for block in reply.content if block.type == "text"),
            reply.stop_reason,
            STOPS,
            _usage(_counts(reply.usage)),
            [(block.id, block.name, block.input) for block in reply.content if block.type == "tool_use"],
        )

    def _stream(self, call: Call, request: Request) -> Pieces:
        try:
            yield from _pieces(self._create(call, request, stream=True))
        except anthropic.APIStatusError as error:
            failure = STREAM_FAILURES.get(dig(error.body, "error", "type"), Failure.SERVER)
            raise failed(failure, complaint(error.body)) from None

    def _create(self, call: Call, request: Request, *, stream: bool) -> Any:
        call.headers["anthropic-version"] = anthropic._constants.ANTHROPIC_API_VERSION
        client = anthropic.Anthropic(
            api_key=PLACEHOLDER_KEY,
            base_url=self.base_url,
            max_retries=0,
            timeout=request.seconds,  # Without one, the SDK refuses a large max_tokens.
            open_telemetry=False,
            http_client=call.http_client(),
        )
        parameters = _parameters(request, is_anthropic=self.base_url == self.default_url)
        return client.messages.create(**parameters, stream=stream)


def _parameters(request: Request, *, is_anthropic: bool) -> dict[str, Any]:
    """There is no temperature: current models reject one."""
    sent: dict[str, Any] = {"model": request.model, "max_tokens": request.max_tokens}
    if schema := strict_schema(request.schema or {}):
        sent["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    if not (schema and is_anthropic):  # Other servers, such as Ollama, ignore the field.
        request = with_schema_in_words(request)
    system, turns = alternating(with_call_ids(request.messages, r"[A-Za-z0-9_-]+"))
    sent["messages"] = [
        {"role": role, "content": [block for message in turn for block in _blocks(message)]}
        for role, turn in turns
    ]
    if system:
        sent["system"] = system
    if request.stop_sequences:
        sent["stop_sequences"] = list(request.stop_sequences)
    if request.tools:
        sent["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": parameters_of(tool)}
            for tool in request.tools
        ]
    return sent


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        return [{"type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.content}]
    cached = {"cache_control": {"type": "ephemeral"}} if message.ends_prefix else {}
    text = [{"type": "text", "text": message.content, **cached}] if message.content.strip() else []
    return [
        *text,
        *(
            {"type": "tool_use", "id": call.id, "name": call.name, "input": dict(call.arguments)}
            for call in message.tool_calls
        ),
    ]


def _pieces(events: Iterable[Any]) -> Pieces:
    text, reason, finished = [], None, False
    counts: dict[str, Any] = {}
    calls: dict[int, list[str]] = {}
    for event in events:
        match event.type:
            case "message_start":
                counts = _counts(event.message.usage)
            case "content_block_start" if event.content_block.type == "tool_use":
                calls[event.index] = [event.content_block.id, event.content_block.name, ""]
            case "content_block_delta" if event.delta.type == "input_json_delta":
                calls[event.index][2] += event.delta.partial_json
            case "content_block_delta" if event.delta.type == "text_delta":
                text.append(event.delta.text)
                yield text[-1]
            case "message_delta":
                reason = event.delta.stop_reason
                counts |= _counts(event.usage)  # Running totals, not increments.
            case "message_stop":
                finished = True
    if finished:
        yield completion("".join(text), reason, STOPS, _usage(counts), map(tuple, calls.values()))


def _counts(reported: Any) -> dict[str, Any]:
    return {name: count for name, count in dict(reported or {}).items() if count is not None}


def _usage(counts: dict[str, Any]) -> Usage | None:
    return usage(
        counts.get("input_tokens"),
        counts.get("output_tokens"),
        cached=counts.get("cache_read_input_tokens"),
        cache_write=counts.get("cache_creation_input_tokens"),
        reasoning=dig(counts, "output_tokens_details", "thinking_tokens"),
        cache_is_extra=True,
    )


ADAPTER = Anthropic
