"""OpenAI's Responses API, and its embeddings."""

import json
import re
from collections.abc import Iterable
from typing import Any

from apps.inference.adapters.base import Chat, Pieces
from apps.inference.adapters.call import Call
from apps.inference.adapters.chat_completions import json_schema_of, tool_of
from apps.inference.adapters.failures import failed
from apps.inference.adapters.openai_compatible import OpenAIEmbedder, stream_errors
from apps.inference.adapters.replies import completion, dig, usage
from apps.inference.adapters.stop_sequences import cut, cut_stream
from apps.inference.contract import Completion, Failure, Message, Request, Stop

# By status; by its reason, for the status "incomplete"; and "refusal" for a reply with such a part.
STOPS = {
    "completed": Stop.STOP,
    "max_output_tokens": Stop.LENGTH,
    "max_messages": Stop.LENGTH,
    "reasoning_deadline_exceeded": Stop.LENGTH,
    "content_filter": Stop.CONTENT_FILTER,
    "refusal": Stop.REFUSAL,
    "steered": Stop.ERROR,
    "failed": Stop.ERROR,
    "cancelled": Stop.ERROR,
    "queued": Stop.ERROR,
    "in_progress": Stop.ERROR,
}
FAILURES = {"rate_limit_exceeded": Failure.RATE_LIMITED, "invalid_prompt": Failure.REJECTED}
MIN_OUTPUT_TOKENS = 16
TAKES_TEMPERATURE = re.compile(r"(ft:)?gpt-[34]")  # The later models reason, and reject one.


class OpenAI(Chat, OpenAIEmbedder):
    default_url = "https://api.openai.com/v1"
    batch_texts = 256  # It takes 2,048, but their vectors would not fit in one reply.
    batch_bytes = 300_000

    def _complete(self, call: Call, request: Request) -> Completion:
        reply = self._client(call).responses.create(**_parameters(request))
        return cut(_completion(reply, request), request.stop_sequences)

    def _stream(self, call: Call, request: Request) -> Pieces:
        events = self._client(call).responses.create(**_parameters(request), stream=True)
        with stream_errors():
            yield from cut_stream(_pieces(events, request), request.stop_sequences)


def _parameters(request: Request) -> dict[str, Any]:
    sent: dict[str, Any] = {
        "model": request.model,
        "input": [item for message in request.messages for item in _items(message)],
        "max_output_tokens": _limit(request),
        "store": False,
    }
    if request.temperature is not None and TAKES_TEMPERATURE.match(request.model):
        sent["temperature"] = request.temperature
    if request.schema is not None:
        sent["text"] = {"format": {"type": "json_schema", **json_schema_of(request.schema)}}
    if request.tools:
        sent["tools"] = [
            {"type": "function", "strict": False, **tool_of(tool)["function"]} for tool in request.tools
        ]
    return sent


def _limit(request: Request) -> int:
    return max(request.max_tokens, MIN_OUTPUT_TOKENS)


def _items(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.tool_call_id, "output": message.content}]
    calls = [
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": json.dumps(dict(call.arguments)),
        }
        for call in message.tool_calls
    ]
    said = {"type": "message", "role": message.role, "content": message.content}
    return [said, *calls] if message.content or not calls else calls


def _pieces(events: Iterable[Any], request: Request) -> Pieces:
    final = None
    for event in events:
        match event.type:
            case "response.output_text.delta":
                yield event.delta
            case "response.completed" | "response.incomplete" | "response.failed":
                final = event.response
            case "error":
                raise failed(FAILURES.get(event.code, Failure.SERVER), event.message)
    if final:
        yield _completion(final, request)


def _completion(reply: Any, request: Request) -> Completion:
    if reply.error:
        raise failed(FAILURES.get(dig(reply.error, "code"), Failure.SERVER), dig(reply.error, "message"))
    parts = [part for item in reply.output if item.type == "message" for part in item.content]
    reason = dig(reply, "incomplete_details", "reason") or reply.status
    if reason == "completed" and dig(reply.usage, "output_tokens") == _limit(request):
        reason = "max_output_tokens"  # Ollama calls a reply complete even when it has cut it off.
    return completion(
        "".join(part.text for part in parts if part.type == "output_text"),
        "refusal" if any(part.type == "refusal" for part in parts) else reason,
        STOPS,
        usage(
            dig(reply.usage, "input_tokens"),
            dig(reply.usage, "output_tokens"),
            cached=dig(reply.usage, "input_tokens_details", "cached_tokens"),
            cache_write=dig(reply.usage, "input_tokens_details", "cache_write_tokens"),
            reasoning=dig(reply.usage, "output_tokens_details", "reasoning_tokens"),
        ),
        [(item.call_id, item.name, item.arguments) for item in reply.output if item.type == "function_call"],
    )


ADAPTER = OpenAI
