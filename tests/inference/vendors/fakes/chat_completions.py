import json

from apps.inference.contract import Stop
from tests.inference.vendors.fakes.script import Heard, Vendor, halves, present, sse, vector_of


class OpenAIEmbeddings:
    def embedded(self, request):
        return request.json["input"]

    def embeddings(self, request, vector=vector_of):
        assert request.path == "/v1/embeddings"
        texts = self.embedded(request)
        rows = [
            {"object": "embedding", "index": at, "embedding": vector(text)} for at, text in enumerate(texts)
        ]
        usage = {"prompt_tokens": len(texts), "total_tokens": len(texts)}
        return {"object": "list", "model": self.model, "data": rows[::-1], "usage": usage}


class ChatCompletions(Vendor):
    tool_stop = "tool_calls"

    def whole(self, script):
        calls = [
            {
                "id": f"call0000{at}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(given)},
            }
            for at, (name, given) in enumerate(script.calls)
        ]
        message = {"role": "assistant", "content": script.text, "tool_calls": calls or None}
        choice = {"index": 0, "message": message, "finish_reason": self.reason(script)}
        return self._envelope("chat.completion", [choice], script.usage)

    def events(self, script):
        deltas = [{"role": "assistant", "content": ""}, *({"content": piece} for piece in script.pieces)]
        for at, (name, arguments) in enumerate(script.calls):
            deltas += [{"tool_calls": [fragment]} for fragment in self.fragments(at, name, arguments)]
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"index": 0, "delta": {}, "finish_reason": self.reason(script)})
        chunks = [self._envelope("chat.completion.chunk", [choice], None) for choice in choices]
        chunks.append(self._envelope("chat.completion.chunk", [], script.usage))
        return [*map(sse, chunks), b"data: [DONE]\n\n"]

    def fragments(self, at, name, arguments):
        first, second = halves(arguments)
        return [
            {
                "index": at,
                "id": f"call0000{at}",
                "type": "function",
                "function": {"name": name, "arguments": first},
            },
            {"index": at, "function": {"arguments": second}},
        ]

    def _envelope(self, kind, choices, usage):
        counts = usage and {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.total_tokens,
            "prompt_tokens_details": {
                "cached_tokens": usage.cached_tokens,
                "cache_write_tokens": usage.cache_write_tokens,
            },
            "completion_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
        }
        return present(id="c1", object=kind, created=1, model=self.model, choices=choices, usage=counts)

    def heard(self, request):
        assert request.path == "/v1/chat/completions"
        body, said = request.json, []
        for message in body["messages"]:
            if message["role"] == "tool":
                said.append(("result", message["tool_call_id"], message["content"]))
            elif message["content"]:
                said.append((message["role"], message["content"]))
            for call in message.get("tool_calls", ()):
                said.append(
                    ("call", call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
                )
        return Heard(
            body["model"],
            body["max_tokens"],
            body.get("temperature"),
            body.get("stop"),
            body.get("response_format", {}).get("json_schema", {}).get("schema"),
            {tool["function"]["name"]: tool["function"]["parameters"] for tool in body.get("tools", ())},
            said,
        )


class OpenAICompatible(ChatCompletions, OpenAIEmbeddings):
    kind = "openai-compatible"
    prefix = "/v1"
    batch_limit = 32
    stops = {
        "stop": Stop.STOP,
        "length": Stop.LENGTH,
        "content_filter": Stop.CONTENT_FILTER,
        "error": Stop.ERROR,
    }


class Mistral(ChatCompletions):
    kind = "mistral"
    stops = {"stop": Stop.STOP, "length": Stop.LENGTH, "model_length": Stop.LENGTH, "error": Stop.ERROR}
    reports = ("cached_tokens",)

    def fragments(self, at, name, arguments):
        return [
            {
                "index": at,
                "id": f"call0000{at}",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
        ]

    def error(self, message):
        return {"object": "error", "message": message}
