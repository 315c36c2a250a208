from apps.inference.contract import Stop
from tests.inference.vendors.fakes.script import Heard, Vendor, halves, present, sse


class Anthropic(Vendor):
    kind = "anthropic"
    tool_stop = "tool_use"
    stops = {
        "end_turn": Stop.STOP,
        "stop_sequence": Stop.STOP,
        "max_tokens": Stop.LENGTH,
        "model_context_window_exceeded": Stop.LENGTH,
        "pause_turn": Stop.LENGTH,
        "refusal": Stop.REFUSAL,
        "schema_enforcement_failed": Stop.ERROR,
    }

    def whole(self, script):
        usage = script.usage
        counts = usage and {
            "input_tokens": usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens,
            "cache_read_input_tokens": usage.cached_tokens,
            "cache_creation_input_tokens": usage.cache_write_tokens,
            "output_tokens": usage.output_tokens,
            "output_tokens_details": {"thinking_tokens": usage.reasoning_tokens},
        }
        content = [
            {"type": "thinking", "thinking": "Hm.", "signature": "s"},
            {"type": "text", "text": script.text},
            *(
                {"type": "tool_use", "id": f"toolu_{at}", "name": name, "input": given}
                for at, (name, given) in enumerate(script.calls)
            ),
        ]
        reason = self.reason(script)
        return present(
            id="m", type="message", role="assistant", content=content, stop_reason=reason, usage=counts
        )

    def events(self, script):
        whole = self.whole(script)
        counts = whole.get("usage", {})
        start = {**whole, "content": [], "stop_reason": None, "usage": {**counts, "output_tokens": 1}}
        events = [{"type": "message_start", "message": start}, {"type": "ping"}]
        for at, block in enumerate(whole["content"]):
            match block["type"]:
                case "thinking":
                    empty, deltas = {"thinking": ""}, [{"type": "thinking_delta", "thinking": "Hm."}]
                case "text":
                    empty, deltas = (
                        {"text": ""},
                        [{"type": "text_delta", "text": text} for text in script.pieces],
                    )
                case _:
                    empty = {"input": {}}
                    deltas = [
                        {"type": "input_json_delta", "partial_json": half} for half in halves(block["input"])
                    ]
            events.append({"type": "content_block_start", "index": at, "content_block": block | empty})
            events += [{"type": "content_block_delta", "index": at, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": at})
        totals = {name: count for name, count in counts.items() if name.startswith("output")}
        events.append(
            {"type": "message_delta", "delta": {"stop_reason": self.reason(script)}, "usage": totals}
        )
        return [sse(event, named=True) for event in [*events, {"type": "message_stop"}]]

    def error(self, message):
        return {"type": "error", "error": {"type": "overloaded_error", "message": message}}

    def error_event(self, message):
        return sse(self.error(message), named=True)

    def heard(self, request):
        assert request.path == "/v1/messages"
        assert request.headers["anthropic-version"].startswith("20")
        body = request.json
        said = [("system", body["system"])] if "system" in body else []
        for message in body["messages"]:
            for block in message["content"]:
                match block["type"]:
                    case "text":
                        said.append((message["role"], block["text"]))
                    case "tool_use":
                        said.append(("call", block["id"], block["name"], block["input"]))
                    case "tool_result" if message["role"] == "user":
                        said.append(("result", block["tool_use_id"], block["content"]))
        return Heard(
            body["model"],
            body["max_tokens"],
            body.get("temperature"),
            body.get("stop_sequences"),
            body.get("output_config", {}).get("format", {}).get("schema"),
            {tool["name"]: tool["input_schema"] for tool in body.get("tools", ())},
            said,
        )
