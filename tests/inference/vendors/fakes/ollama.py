import json

from apps.inference.contract import Stop
from tests.inference.vendors.fakes.script import Heard, Vendor, present, vector_of


class Ollama(Vendor):
    kind = "ollama"
    reports = ()
    batch_limit = 64
    stream_type = "application/x-ndjson"
    stops = {"stop": Stop.STOP, "length": Stop.LENGTH, "load": Stop.ERROR, "unload": Stop.ERROR}

    def whole(self, script):
        return self._last(script, self._message(script.text, script.calls))

    def events(self, script):
        messages = [*map(self._message, script.pieces), self._message("", script.calls)]
        lines = [{"model": self.model, "message": message, "done": False} for message in messages]
        return [f"{json.dumps(line)}\n".encode() for line in [*lines, self._last(script, self._message(""))]]

    def _message(self, text, calls=()):
        tool_calls = [{"function": {"name": name, "arguments": given}} for name, given in calls]
        return present(role="assistant", content=text, thinking="Hm.", tool_calls=tool_calls or None)

    def _last(self, script, message):
        return present(
            model=self.model,
            message=message,
            done=True,
            done_reason=self.reason(script),
            prompt_eval_count=script.usage and script.usage.input_tokens,
            eval_count=script.usage and script.usage.output_tokens,
        )

    def error(self, message):
        return {"error": message}

    def error_event(self, message):
        return f"{json.dumps(self.error(message))}\n".encode()

    def embedded(self, request):
        return request.json["input"]

    def embeddings(self, request, vector=vector_of):
        assert (request.path, request.json["truncate"]) == ("/api/embed", False)
        texts = self.embedded(request)
        return {"model": self.model, "embeddings": list(map(vector, texts)), "prompt_eval_count": len(texts)}

    def heard(self, request):
        body, options, said = request.json, request.json["options"], []
        assert (request.path, body["truncate"]) == ("/api/chat", False)
        for message in body["messages"]:
            if message["role"] == "tool":
                said.append(("result", message["tool_name"], message["content"]))
            elif message.get("content"):
                said.append((message["role"], message["content"]))
            for call in message.get("tool_calls", ()):
                name = call["function"]["name"]
                said.append(("call", name, name, call["function"]["arguments"]))
        return Heard(
            body["model"],
            options["num_predict"],
            options.get("temperature"),
            options.get("stop"),
            body.get("format"),
            {tool["function"]["name"]: tool["function"]["parameters"] for tool in body["tools"]},
            said,
        )
