import json
import struct
import zlib
from urllib.parse import unquote

from apps.inference.contract import Stop
from tests.inference.vendors.fakes.script import Heard, Vendor, halves, present, vector_of


def frame(name, payload, kind="event"):
    """One message of AWS's binary event stream."""
    fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for key, value in fields.items()
    )
    body = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return message + struct.pack(">I", zlib.crc32(message))


class Bedrock(Vendor):
    kind = "bedrock"
    model = "eu.anthropic.claude-sonnet-4-5-20250929-v1:0"
    tool_stop = "tool_use"
    batch_limit = 1
    reports = ("cached_tokens", "cache_write_tokens")
    stream_type = "application/vnd.amazon.eventstream"
    stops = {
        "end_turn": Stop.STOP,
        "stop_sequence": Stop.STOP,
        "max_tokens": Stop.LENGTH,
        "model_context_window_exceeded": Stop.LENGTH,
        "guardrail_intervened": Stop.CONTENT_FILTER,
        "content_filtered": Stop.CONTENT_FILTER,
        "malformed_model_output": Stop.ERROR,
        "malformed_tool_use": Stop.ERROR,
    }

    def is_stream(self, request):
        return request.path.endswith("/converse-stream")

    def whole(self, script):
        usage = script.usage
        counts = usage and {
            "inputTokens": usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens,
            "outputTokens": usage.output_tokens,
            "totalTokens": usage.total_tokens,
            "cacheReadInputTokens": usage.cached_tokens,
            "cacheWriteInputTokens": usage.cache_write_tokens,
        }
        content = [
            {"reasoningContent": {"reasoningText": {"text": "Hm."}}},
            {"text": script.text},
            *(
                {"toolUse": {"toolUseId": f"tooluse_{at}", "name": name, "input": given}}
                for at, (name, given) in enumerate(script.calls)
            ),
        ]
        output = {"message": {"role": "assistant", "content": content}}
        return present(output=output, stopReason=self.reason(script), usage=counts)

    def events(self, script):
        def delta(at, change):
            return frame("contentBlockDelta", {"contentBlockIndex": at, "delta": change})

        events = [
            frame("messageStart", {"role": "assistant"}),
            delta(0, {"reasoningContent": {"text": "Hm."}}),
        ]
        events += [delta(1, {"text": piece}) for piece in script.pieces]
        for at, (name, given) in enumerate(script.calls, 2):
            start = {"toolUse": {"toolUseId": f"tooluse_{at}", "name": name}}
            events.append(frame("contentBlockStart", {"contentBlockIndex": at, "start": start}))
            events += [delta(at, {"toolUse": {"input": half}}) for half in halves(given)]
            events.append(frame("contentBlockStop", {"contentBlockIndex": at}))
        return [
            *events,
            frame("messageStop", present(stopReason=self.reason(script))),
            frame("metadata", present(usage=self.whole(script).get("usage"), metrics={"latencyMs": 1})),
        ]

    def error(self, message):
        return {"message": message}

    def error_event(self, message):
        return frame("modelStreamErrorException", self.error(message), "exception")

    def embedded(self, request):
        return [request.json["inputText"]]

    def embeddings(self, request, vector=vector_of):
        assert request.path.endswith("/invoke")
        return {"embedding": vector(request.json["inputText"]), "inputTextTokenCount": 1}

    def heard(self, request):
        body, settings = request.json, request.json["inferenceConfig"]
        said = [("system", block["text"]) for block in body.get("system", ())]
        for at, message in enumerate(body["messages"]):
            assert message["role"] == ("user", "assistant")[at % 2]
            for block in message["content"]:
                match block:
                    case {"text": text}:
                        said.append((message["role"], text))
                    case {"toolUse": use}:
                        said.append(("call", use["toolUseId"], use["name"], use["input"]))
                    case {"toolResult": result}:
                        said.append(("result", result["toolUseId"], result["content"][0]["text"]))
        output = body.get("outputConfig")
        tools = [tool["toolSpec"] for tool in body.get("toolConfig", {}).get("tools", ())]
        return Heard(
            unquote(request.path.split("/")[2]),
            settings["maxTokens"],
            settings.get("temperature"),
            settings.get("stopSequences"),
            output and json.loads(output["textFormat"]["structure"]["jsonSchema"]["schema"]),
            {tool["name"]: tool["inputSchema"]["json"] for tool in tools},
            said,
        )
