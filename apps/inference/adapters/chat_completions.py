"""The Chat Completions shape, which Mistral and most self-hosted servers share."""

import json
from collections.abc import Iterable
from typing import Any

from apps.inference.adapters.replies import RawCall, dig, usage
from apps.inference.contract import Message, Tool, Usage


def message_of(message: Message) -> dict[str, Any]:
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
    parameters = {"type": "object", **tool.parameters}
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": parameters},
    }


def text_in(content: Any) -> str:
    """Reasoning models send a list of parts, of which only some are the reply."""
    if isinstance(content, list):
        return "".join(dig(part, "text") for part in content if dig(part, "type") == "text")
    return content or ""


def usage_in(counts: Any) -> Usage | None:
    return usage(
        dig(counts, "prompt_tokens"),
        dig(counts, "completion_tokens"),
        cached=dig(counts, "prompt_tokens_details", "cached_tokens"),
        cache_write=dig(counts, "prompt_tokens_details", "cache_write_tokens"),
        reasoning=dig(counts, "completion_tokens_details", "reasoning_tokens"),
    )


def calls_in(calls: Iterable[Any] | None) -> list[RawCall]:
    return [
        (dig(call, "id"), dig(call, "function", "name"), dig(call, "function", "arguments"))
        for call in calls or ()
    ]


def joined_calls(fragments: list[Any]) -> list[RawCall]:
    """A stream's tool calls. Some servers number none of them, or all alike, so a new id starts a new one."""
    calls: list[list[Any]] = []
    latest: dict[Any, list[Any]] = {}
    for fragment, (call_id, name, arguments) in zip(fragments, calls_in(fragments), strict=True):
        index = dig(fragment, "index")
        call = latest.get(index)
        if call is None or (name and call[1] and (not call_id or call_id != call[0])):
            calls.append(call := [None, None, ""])
            latest[index] = call
        call[0], call[1] = call[0] or call_id, call[1] or name
        if arguments is not None:
            call[2] += arguments if isinstance(arguments, str) else json.dumps(arguments)
    return [tuple(call) for call in calls]
