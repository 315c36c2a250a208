"""Any server that speaks OpenAI's Chat Completions and embeddings, however little of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import openai

from apps.inference.adapters import chat_completions as shape
from apps.inference.adapters.base import Chat, Embedder, Pieces
from apps.inference.adapters.call import PLACEHOLDER_KEY, Call
from apps.inference.adapters.failures import complaint, failed
from apps.inference.adapters.replies import completion, dig, usage
from apps.inference.adapters.schemas import strict_schema
from apps.inference.contract import Completion, Embeddings, Failure, Purpose, Request, Stop

STOPS = {
    "stop": Stop.STOP,
    "tool_calls": Stop.TOOL_CALLS,
    "function_call": Stop.TOOL_CALLS,
    "length": Stop.LENGTH,
    "content_filter": Stop.CONTENT_FILTER,
    "refusal": Stop.REFUSAL,  # Not a finish reason, but a field of the message.
    "error": Stop.ERROR,
}


class OpenAIEmbedder(Embedder):
    def _client(self, call: Call) -> openai.OpenAI:
        return openai.OpenAI(
            api_key=PLACEHOLDER_KEY, base_url=self.base_url, max_retries=0, http_client=call.http_client()
        )

    def _embed(self, call: Call, model: str, texts: list[str], purpose: Purpose) -> Embeddings:
        reply = self._client(call).embeddings.with_raw_response.create(
            model=model, input=texts, encoding_format="float"
        )
        body = reply.http_response.json()
        rows = sorted(body["data"], key=lambda row: row.get("index") or 0)
        return Embeddings([row["embedding"] for row in rows], usage(dig(body, "usage", "prompt_tokens"), 0))


class OpenAICompatible(Chat, OpenAIEmbedder):
    needs_credential = False
    batch_texts = 32  # The default limit of Text Embeddings Inference, the lowest among common servers.

    def _complete(self, call: Call, request: Request) -> Completion:
        reply = self._client(call).chat.completions.with_raw_response.create(**_parameters(request))
        return _completion(reply.http_response.json())

    def _stream(self, call: Call, request: Request) -> Pieces:
        chunks = self._client(call).chat.completions.create(
            **_parameters(request), stream=True, stream_options={"include_usage": True}
        )
        if chunks.response.headers["content-type"].startswith("application/json"):  # It cannot stream.
            chunks.response.read()
            whole = _completion(chunks.response.json())
            yield from (whole.text, whole)
            return
        text, fragments, reason, refused, used = [], [], None, False, None
        with stream_errors():
            for chunk in chunks:
                used = shape.usage_in(chunk.usage) or used
                for choice in (chunk.choices or [])[:1]:
                    text.append(shape.text_in(dig(choice, "delta", "content")))
                    fragments += dig(choice, "delta", "tool_calls") or []
                    refused = refused or bool(dig(choice, "delta", "refusal"))
                    reason = choice.finish_reason or reason
                    yield text[-1]
        if reason:
            calls = shape.joined_calls(fragments)
            yield completion("".join(text), "refusal" if refused else reason, STOPS, used, calls)


@contextmanager
def stream_errors() -> Iterator[None]:
    """For an error that a server reports in the middle of a stream."""
    try:
        yield
    except openai.APIError as error:
        raise failed(Failure.SERVER, complaint(error.body or error.message)) from None


def response_format(request: Request) -> dict[str, Any]:
    strict = strict_schema(request.schema or {}, all_required=True, recursive=True)
    return {"name": "reply", "schema": strict or dict(request.schema or {}), "strict": bool(strict)}


def _parameters(request: Request) -> dict[str, Any]:
    sent: dict[str, Any] = {
        "model": request.model,
        "messages": [shape.message_of(message) for message in request.messages],
        "max_tokens": request.max_tokens,
    }
    if request.temperature is not None:
        sent["temperature"] = request.temperature
    if request.stop_sequences:
        sent["stop"] = list(request.stop_sequences)
    if request.tools:
        sent["tools"] = [shape.tool_of(tool) for tool in request.tools]
    if request.schema is not None:
        sent["response_format"] = {"type": "json_schema", "json_schema": response_format(request)}
    return sent


def _completion(body: Any) -> Completion:
    if body.get("error"):
        raise failed(Failure.SERVER, complaint(body))
    choice = body["choices"][0]
    message = choice["message"]
    return completion(
        shape.text_in(message.get("content")),
        "refusal" if message.get("refusal") else choice.get("finish_reason"),
        STOPS,
        shape.usage_in(body.get("usage")),
        shape.calls_in(message.get("tool_calls")),
    )


ADAPTER = OpenAICompatible
