"""Replies in OpenAI's wire format."""

import json
import time
import uuid
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from apps.common.errors import TenetError
from apps.common.rest.events import StreamFailed, event
from apps.inference.calls import Result
from apps.inference.contract import Stop, Usage

# The rest become `length`: no client may take them for a finished reply.
_FINISH_REASONS = {
    Stop.STOP: "stop",
    Stop.TOOL_CALLS: "tool_calls",
    Stop.REFUSAL: "content_filter",
    Stop.CONTENT_FILTER: "content_filter",
}


@dataclass(frozen=True)
class Ending:
    text: str
    finish_reason: str
    usage: Usage
    tenet: dict[str, Any]
    """What OpenAI's format has no place for."""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def of(cls, result: Result) -> "Ending":
        calls = [
            {
                **{"index": index, "id": call.id, "type": "function"},
                "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
                **({"signature": call.signature} if call.signature else {}),
            }
            for index, call in enumerate(result.tool_calls)
        ]
        details = {"trace_id": result.trace_id, "model": result.model, "stop_reason": result.stop}
        return cls(result.text, _FINISH_REASONS.get(result.stop, "length"), result.usage, details, calls)


def completion(model: str, ending: Ending) -> dict[str, Any]:
    message = {"role": "assistant", "content": ending.text, **_calls(ending)}
    choice = {"index": 0, "message": message, "finish_reason": ending.finish_reason}
    return _head(model, "chat.completion") | {
        "choices": [choice],
        "usage": _usage(ending.usage),
        "tenet": ending.tenet,
    }


def chunks(
    model: str, parts: Generator[str | Ending, None, None], *, with_usage: bool
) -> Generator[bytes, None, None]:
    head, opening = _head(model, "chat.completion.chunk"), {"role": "assistant"}

    def chunk(delta: dict[str, Any], finish_reason: str | None = None, **extra: Any) -> bytes:
        choice = {"index": 0, "delta": opening | delta, "finish_reason": finish_reason}
        opening.clear()
        return event(head | {"choices": [choice], **extra})

    try:
        with closing(parts):
            for part in parts:
                if isinstance(part, str):
                    yield chunk({"content": part})
                    continue
                yield chunk(_calls(part), part.finish_reason, tenet=part.tenet)
                if with_usage:
                    yield event(head | {"choices": [], "usage": _usage(part.usage)})
    except TenetError as error:
        if opening:
            raise
        raise StreamFailed(event({"error": error_member(str(error), error.code)})) from error
    yield event("[DONE]")


def error_member(message: str, code: str) -> dict[str, Any]:
    return {"message": message, "type": code, "code": code, "param": None}


def _head(model: str, kind: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{uuid.uuid4().hex}", "object": kind, "created": int(time.time()), "model": model}


def _calls(ending: Ending) -> dict[str, Any]:
    return {"tool_calls": ending.tool_calls} if ending.tool_calls else {}


def _usage(usage: Usage) -> dict[str, Any]:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.total_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
    }
