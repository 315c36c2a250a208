"""Mistral's chat API."""

from dataclasses import replace
from typing import Any

import httpx2
from mistralai.client import Mistral as Client

from apps.inference.adapters import chat_completions as shape
from apps.inference.adapters.base import Chat, Pieces
from apps.inference.adapters.call import PLACEHOLDER_KEY, Call
from apps.inference.adapters.history import with_call_ids
from apps.inference.adapters.schemas import with_schema_in_words
from apps.inference.contract import Completion, Request, Stop

STOPS = {
    "stop": Stop.STOP,
    "tool_calls": Stop.TOOL_CALLS,
    "length": Stop.LENGTH,
    "model_length": Stop.LENGTH,
    "error": Stop.ERROR,
}
MAX_TEMPERATURE = 1.5


class Mistral(Chat):
    default_url = "https://api.mistral.ai"

    def _complete(self, call: Call, request: Request) -> Completion:
        client = self._client(call)
        return shape.completion_in(client.chat.complete(**_parameters(request)).model_dump(), STOPS)

    def _stream(self, call: Call, request: Request) -> Pieces:
        call.headers["Accept"] = "text/event-stream"
        client = self._client(call)
        with client.chat.stream(**_parameters(request)) as events:
            yield from shape.pieces_in((event.data.model_dump() for event in events), STOPS)

    def _client(self, call: Call) -> Client:
        client = Client(
            api_key=PLACEHOLDER_KEY,
            server_url=self.base_url,
            client=call.http_client(),
            # Never used. The SDK's own would load every root certificate.
            async_client=httpx2.AsyncClient(transport=httpx2.AsyncBaseTransport(), trust_env=False),
            retry_config=None,
        )
        vars(client.sdk_configuration)["telemetry"] = False  # Otherwise a variable can turn it on.
        return client


def _parameters(request: Request) -> dict[str, Any]:
    if request.tools:  # A schema beside tools is rejected.
        request = with_schema_in_words(request)
    temperature = request.temperature and min(request.temperature, MAX_TEMPERATURE)
    messages = with_call_ids(request.messages, r"[A-Za-z0-9]{9}")
    return shape.parameters(replace(request, temperature=temperature, messages=messages))


ADAPTER = Mistral
