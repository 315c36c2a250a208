"""Every fake vendor, and the ways of calling an adapter."""

import threading
from dataclasses import replace

import pytest

from apps.common.secret import Secret
from apps.inference.adapters import KINDS, adapter_for
from apps.inference.contract import Connection, Message, Request
from tests.inference.vendors.fakes import (
    anthropic,
    bedrock,
    chat_completions,
    google,
    ollama,
    openai,
    retrieval,
)
from tests.inference.vendors.fakes.script import KEY, Script
from tests.loopback import Reply

VENDORS = {
    vendor.kind: vendor
    for vendor in (
        anthropic.Anthropic(),
        openai.OpenAI(),
        chat_completions.OpenAICompatible(),
        bedrock.Bedrock(),
        google.Google(),
        chat_completions.Mistral(),
        ollama.Ollama(),
        retrieval.Voyage(),
        retrieval.Cohere(),
    )
}
METHODS = {"chat": ("complete", "stream"), "embed": ("embed",), "rerank": ("rerank",)}
QUESTION = (Message("system", "Be brief."), Message("user", "How long do returns take?"))


class Caller:
    """One method of one adapter, aimed at a server that answers as `respond` says."""

    def __init__(self, kind, method, server):
        self.vendor, self.method, self.server = VENDORS[kind], method, server
        self.connection = Connection(server.url + self.vendor.prefix, Secret(KEY))
        self.will_say()

    def will_say(self, **script):
        self.server.respond = lambda request: self.answer(request, Script(**script))

    def will_send(self, body, status=200, **headers):
        kind = self.vendor.stream_type if self.method == "stream" and status == 200 else "application/json"
        self.server.respond = lambda request: Reply(body, status, kind, headers)

    def keep_connections_open(self):
        def respond(request):
            self.connections.add(threading.current_thread())  # The server has one for each connection.
            return replace(self.answer(request, Script()), headers={"Connection": "keep-alive"})

        self.connections, self.server.respond = set(), respond

    def answer(self, request, script):
        if self.method == "embed":
            return Reply(self.vendor.embeddings(request))
        return self.vendor.reply(request, script)

    def connect(self, **changes):
        self.connection = replace(self.connection, **changes)

    @property
    def adapter(self):
        return adapter_for(self.vendor.kind, self.connection)

    @property
    def heard(self):
        return self.vendor.heard(self.server.requests[-1])

    def request(self, **changes):
        return replace(Request(self.vendor.model, QUESTION, max_tokens=200, seconds=60), **changes)

    def __call__(self, texts=("one",), **changes):
        request = self.request(**changes)
        match self.method:
            case "complete":
                return self.adapter.complete(request)
            case "stream":
                *self.pieces, reply = self.adapter.stream(request)
                assert "".join(self.pieces) == reply.text
                return reply
            case "embed":
                return self.adapter.embed(request.model, texts, purpose="query", seconds=request.seconds)
        return self.adapter.rerank(request.model, "Which?", texts, seconds=request.seconds)


def calling(*methods, kinds=KINDS):
    """Runs a test, through the `call` fixture, for these methods (or all) of each adapter that has them."""
    pairs = [
        (kind, method)
        for kind in kinds
        for ability in sorted(KINDS[kind].abilities)
        for method in METHODS[ability]
        if method in methods or not methods
    ]
    return pytest.mark.parametrize("call", pairs, ids="-".join, indirect=True)
