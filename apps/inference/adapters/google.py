"""Google's Gemini API."""

import base64
from typing import Any

import httpx2
from google import genai
from google.genai import errors, types
from google.genai.client import DebugConfig

from apps.inference.adapters.base import Chat, Pieces
from apps.inference.adapters.call import PLACEHOLDER_KEY, Call
from apps.inference.adapters.failures import broken, failed, failure_of
from apps.inference.adapters.history import alternating, tool_names
from apps.inference.adapters.replies import RawCall, completion, dig, usage
from apps.inference.adapters.schemas import parameters_of, strict_schema, with_schema_in_words
from apps.inference.adapters.sockets import tls_context
from apps.inference.contract import Completion, Message, Request, Stop

STOPS = {
    "STOP": Stop.STOP,
    "MAX_TOKENS": Stop.LENGTH,
    "CONTINUATION": Stop.LENGTH,
    "PROMPT_BLOCKED": Stop.CONTENT_FILTER,  # Not a finish reason, but the prompt's feedback.
    "SAFETY": Stop.CONTENT_FILTER,
    "RECITATION": Stop.CONTENT_FILTER,
    "LANGUAGE": Stop.CONTENT_FILTER,
    "BLOCKLIST": Stop.CONTENT_FILTER,
    "PROHIBITED_CONTENT": Stop.CONTENT_FILTER,
    "SPII": Stop.CONTENT_FILTER,
    "MODEL_ARMOR": Stop.CONTENT_FILTER,
    "ESCALATION": Stop.CONTENT_FILTER,
    "PUP_LIMITED_DISABLED": Stop.CONTENT_FILTER,
    "IMAGE_SAFETY": Stop.CONTENT_FILTER,
    "IMAGE_PROHIBITED_CONTENT": Stop.CONTENT_FILTER,
    "IMAGE_RECITATION": Stop.CONTENT_FILTER,
    "MALFORMED_FUNCTION_CALL": Stop.ERROR,
    "MALFORMED_RESPONSE": Stop.ERROR,
    "UNEXPECTED_TOOL_CALL": Stop.ERROR,
    "TOO_MANY_TOOL_CALLS": Stop.ERROR,
    "MISSING_THOUGHT_SIGNATURE": Stop.ERROR,
    "NO_IMAGE": Stop.ERROR,
    "IMAGE_OTHER": Stop.ERROR,
    "OTHER": Stop.ERROR,
}
# What Gemini accepts in place of a signature on a call that another model made.
UNSIGNED = b"skip_thought_signature_validator"


class Google(Chat):
    default_url = "https://generativelanguage.googleapis.com"

    def _headers(self, key: str) -> dict[str, str]:
        return {"x-goog-api-key": key}

    def _complete(self, call: Call, request: Request) -> Completion:
        with self._client(call) as client:
            reply = client.models.generate_content(**_parameters(request))
        if not reply.candidates and not _reason(reply):
            raise broken("it has no candidate.")
        return _completion([reply])

    def _stream(self, call: Call, request: Request) -> Pieces:
        chunks = []
        try:
            with self._client(call) as client:
                for chunk in client.models.generate_content_stream(**_parameters(request)):
                    chunks.append(chunk)
                    yield _text(chunk)
        except errors.APIError as error:
            raise failed(failure_of(error.code or 500), error.message) from None
        if any(map(_reason, chunks)):
            yield _completion(chunks)

    def _client(self, call: Call) -> genai.Client:
        options = types.HttpOptions(
            base_url=self.base_url,
            api_version="v1beta",  # The only one that knows the "-latest" names.
            httpx_client=call.http_client(),
            # Never used. Without them the SDK loads every root certificate twice for each client.
            httpx_async_client=httpx2.AsyncClient(transport=httpx2.AsyncBaseTransport(), trust_env=False),
            async_client_args={"ssl": tls_context()},
        )
        return genai.Client(
            vertexai=False,
            api_key=PLACEHOLDER_KEY,
            debug_config=DebugConfig(client_mode=None),
            http_options=options,
        )


def _parameters(request: Request) -> dict[str, Any]:
    config: dict[str, Any] = {
        "max_output_tokens": request.max_tokens,
        "temperature": request.temperature,
        "stop_sequences": list(request.stop_sequences) or None,
        "automatic_continuation": False,
        "automatic_function_calling": {"disable": True},
    }
    # Before Gemini 3, a schema beside tools is rejected.
    if not request.tools and (schema := strict_schema(request.schema or {})):
        config |= {"response_mime_type": "application/json", "response_json_schema": schema}
    else:
        request = with_schema_in_words(request)
    if request.tools:
        declared = [
            {
                "name": tool.name,
                "description": tool.description,
                "parameters_json_schema": parameters_of(tool),
            }
            for tool in request.tools
        ]
        config["tools"] = [{"function_declarations": declared}]
    system, turns = alternating(request.messages)
    names = tool_names(request.messages)
    contents = [
        types.Content(
            role="model" if role == "assistant" else "user",
            parts=[part for message in turn for part in _parts(message, names)],
        )
        for role, turn in turns
    ]
    return {
        "model": request.model,
        "contents": contents,
        "config": {**config, "system_instruction": system or None},
    }


def _parts(message: Message, names: dict[str, str]) -> list[types.Part]:
    if message.role == "tool":
        result = types.FunctionResponse(
            id=message.tool_call_id,
            name=names.get(message.tool_call_id),
            response={"output": message.content},
        )
        return [types.Part(function_response=result)]
    parts = [types.Part(text=message.content)] if message.content.strip() else []
    for number, call in enumerate(message.tool_calls):
        # Of several calls made at once, only the first is signed.
        signature = base64.b64decode(call.signature) or (None if number else UNSIGNED)
        proposed = types.FunctionCall(id=call.id, name=call.name, args=dict(call.arguments))
        parts.append(types.Part(function_call=proposed, thought_signature=signature))
    return parts


def _completion(chunks: list[Any]) -> Completion:
    counts = next(filter(None, (chunk.usage_metadata for chunk in reversed(chunks))), None)
    return completion(
        "".join(map(_text, chunks)),
        next(filter(None, map(_reason, reversed(chunks))), None),
        STOPS,
        usage(
            dig(counts, "prompt_token_count"),
            dig(counts, "candidates_token_count") or 0,  # Google leaves out a count of zero.
            cached=dig(counts, "cached_content_token_count"),
            reasoning=dig(counts, "thoughts_token_count"),
            reasoning_is_extra=True,
        ),
        [_call(part) for chunk in chunks for part in _parts_in(chunk) if part.function_call],
    )


def _parts_in(chunk: Any) -> list[Any]:
    return (chunk.candidates and dig(chunk.candidates[0], "content", "parts")) or []


def _text(chunk: Any) -> str:
    return "".join(part.text or "" for part in _parts_in(chunk) if not part.thought)


def _reason(chunk: Any) -> Any:
    if dig(chunk, "prompt_feedback", "block_reason"):
        return "PROMPT_BLOCKED"
    return chunk.candidates and dig(chunk.candidates[0], "finish_reason", "value")


def _call(part: Any) -> RawCall:
    call = part.function_call
    return call.id, call.name, call.args or {}, base64.b64encode(part.thought_signature or b"").decode()


ADAPTER = Google
