"""Ollama's own API, which unlike its OpenAI-style one can set the context size."""

from typing import Any

import ollama

from apps.inference.adapters.base import Chat, Embedder, Pieces
from apps.inference.adapters.call import Call, HttpxTransport
from apps.inference.adapters.chat_completions import tool_of
from apps.inference.adapters.failures import failed
from apps.inference.adapters.history import tool_names
from apps.inference.adapters.replies import completion, usage
from apps.inference.adapters.schemas import with_schema_in_words
from apps.inference.contract import Completion, Embeddings, Failure, Purpose, Request, Stop

STOPS = {"stop": Stop.STOP, "length": Stop.LENGTH, "load": Stop.ERROR, "unload": Stop.ERROR}
DEFAULT_CONTEXT_TOKENS = 8192


class Ollama(Chat, Embedder):
    needs_credential = False
    batch_texts = 64

    def _complete(self, call: Call, request: Request) -> Completion:
        return _completion([self._chat(call, request, stream=False)])

    def _stream(self, call: Call, request: Request) -> Pieces:
        parts = []
        try:
            for part in self._chat(call, request, stream=True):
                parts.append(part)
                yield part.message.content or ""
        except ollama.ResponseError as error:
            raise failed(Failure.SERVER, error.error) from None
        if parts and parts[-1].done:
            yield _completion(parts)

    def _embed(self, call: Call, model: str, texts: list[str], purpose: Purpose) -> Embeddings:
        reply = self._client(call, {}).embed(model, texts, truncate=False, options=self._context())
        return Embeddings(reply.embeddings, usage(reply.prompt_eval_count, 0))

    def _chat(self, call: Call, request: Request, *, stream: bool) -> Any:
        if request.tools:  # A reply held to a schema could not call one.
            request = with_schema_in_words(request)
        # The SDK cannot say the first two, and drops the nested parts of a tool's parameters.
        fields = {"truncate": False, "shift": False, "tools": [tool_of(tool) for tool in request.tools]}
        client: Any = self._client(call, fields)
        options: dict[str, Any] = {
            "num_predict": request.max_tokens,
            "temperature": request.temperature,
            "stop": list(request.stop_sequences) or None,
        }
        return client.chat(
            request.model,
            _messages(request),
            stream=stream,
            format=None if request.schema is None else dict(request.schema) or "json",
            options=ollama.Options(**options, **self._context()),
        )

    def _client(self, call: Call, fields: dict[str, Any]) -> ollama.Client:
        return ollama.Client(self.base_url, transport=HttpxTransport(call, fields), trust_env=False)

    def _context(self) -> dict[str, Any]:
        return {"num_ctx": self.connection.options.get("context_tokens", DEFAULT_CONTEXT_TOKENS)}


def _messages(request: Request) -> list[dict[str, Any]]:
    names = tool_names(request.messages)
    return [
        {
            "role": message.role,
            "content": message.content,
            "tool_name": names.get(message.tool_call_id),
            "tool_calls": [
                {"function": {"name": call.name, "arguments": dict(call.arguments)}}
                for call in message.tool_calls
            ],
        }
        for message in request.messages
    ]


def _completion(parts: list[ollama.ChatResponse]) -> Completion:
    functions = [call.function for part in parts for call in part.message.tool_calls or ()]
    return completion(
        "".join(part.message.content or "" for part in parts),
        parts[-1].done_reason,
        STOPS,
        usage(parts[-1].prompt_eval_count, parts[-1].eval_count),
        [(None, function.name, function.arguments) for function in functions],
    )


ADAPTER = Ollama
