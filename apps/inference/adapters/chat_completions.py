"""The Chat Completions shape, which Mistral and most self-hosted servers share."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from apps.inference.adapters.base import Pieces
from apps.inference.adapters.failures import broken, complaint, failed
from apps.inference.adapters.replies import RawCall, completion, dig, usage
from apps.inference.adapters.schemas import parameters_of, strict_schema
from apps.inference.contract import Completion, Failure, Message, Request, Stop, Tool, Usage


def parameters(request: Request) -> dict[str, Any]:
    sent: dict[str, Any] = {
        "model": request.model,
        "messages": [_message(message) for message in request.messages],
        "max_tokens": request.max_tokens,
    }
    if request.temperature is not None:
        sent["temperature"] = request.temperature
    if request.stop_sequences:
        sent["stop"] = list(request.stop_sequences)
    if request.tools:
        sent["tools"] = [tool_of(tool) for tool in request.tools]
    if request.schema is not None:
        sent["response_format"] = {"type": "json_schema", "json_schema": json_schema_of(request.schema)}
    return sent


def _message(message: Message) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.role == "tool":
        sent["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        sent["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(dict(call.arguments))},
            }
            for call in message.tool_calls
        ]
    return sent


def tool_of(tool: Tool) -> dict[str, Any]:
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": parameters_of(tool)},
    }


def json_schema_of(schema: Mapping[str, Any]) -> dict[str, Any]:
    strict = strict_schema(schema, all_required=True, recursive=True)
    return {"name": "reply", "schema": strict or dict(schema), "strict": bool(strict)}


def completion_in(body: Any, stops: Mapping[str, Stop]) -> Completion:
    if dig(body, "error"):
        raise failed(Failure.SERVER, complaint(body))
    choice = dig(body, "choices")[0]
    if (message := dig(choice, "message")) is None:
        raise broken("it has no message.")
    return completion(
        _text(dig(message, "content")),
        "refusal" if dig(message, "refusal") else dig(choice, "finish_reason"),
        stops,
        _usage(dig(body, "usage")),
        _calls(dig(message, "tool_calls")),
    )


def pieces_in(chunks: Iterable[Any], stops: Mapping[str, Stop]) -> Pieces:
    text, reason, refused, used = [], None, False, None
    fragments: list[Any] = []
    for chunk in chunks:
        used = _usage(dig(chunk, "usage")) or used
        for choice in (dig(chunk, "choices") or [])[:1]:
            text.append(_text(dig(choice, "delta", "content")))
            fragments += dig(choice, "delta", "tool_calls") or []
            refused = refused or bool(dig(choice, "delta", "refusal"))
            reason = dig(choice, "finish_reason") or reason
            yield text[-1]
    if reason:
        yield completion(
            "".join(text), "refusal" if refused else reason, stops, used, _joined_calls(fragments)
        )


def _text(content: Any) -> str:
    """Reasoning models send a list of parts, of which only some are the reply."""
    if isinstance(content, list):
        return "".join(dig(part, "text") for part in content if dig(part, "type") == "text")
    return content or ""


def _usage(counts: Any) -> Usage | None:
    return usage(
        dig(counts, "prompt_tokens"),
        dig(counts, "completion_tokens"),
        cached=dig(counts, "prompt_tokens_details", "cached_tokens"),
        cache_write=dig(counts, "prompt_tokens_details", "cache_write_tokens"),
        reasoning=dig(counts, "completion_tokens_details", "reasoning_tokens"),
    )


def _calls(calls: Iterable[Any] | None) -> list[RawCall]:
    return [
        (dig(call, "id"), dig(call, "function", "name"), dig(call, "function", "arguments"))
        for call in calls or ()
    ]


def _joined_calls(fragments: list[Any]) -> list[RawCall]:
    """A stream's tool calls. Some servers number none of them, or all alike, so a new id starts a new one."""
    calls: list[list[Any]] = []
    latest: dict[Any, list[Any]] = {}
    for fragment, (call_id, name, arguments) in zip(fragments, _calls(fragments), strict=True):
        index = dig(fragment, "index")
        call = latest.get(index)
        if call is None or (name and call[1] and (not call_id or call_id != call[0])):
            calls.append(call := [None, None, ""])
            latest[index] = call
        call[0], call[1] = call[0] or call_id, call[1] or name
        if arguments is not None:
            call[2] += arguments if isinstance(arguments, str) else json.dumps(arguments)
    return [tuple(call) for call in calls]
