import json

from apps.inference.contract import Stop
from tests.inference.vendors.fakes.chat_completions import OpenAIEmbeddings
from tests.inference.vendors.fakes.script import Heard, Vendor, sse

INCOMPLETE = {
    "max_output_tokens": Stop.LENGTH,
    "max_messages": Stop.LENGTH,
    "reasoning_deadline_exceeded": Stop.LENGTH,
    "content_filter": Stop.CONTENT_FILTER,
    "steered": Stop.ERROR,
}


class OpenAI(Vendor, OpenAIEmbeddings):
    kind = "openai"
    model = "gpt-5.6"
    prefix = "/v1"
    batch_limit = 256
    stops = {
        "completed": Stop.STOP,
        "refusal": Stop.REFUSAL,
        **INCOMPLETE,
        **dict.fromkeys(["failed", "cancelled", "queued", "in_progress"], Stop.ERROR),
    }

    def whole(self, script):
        reason, usage = self.reason(script), script.usage
        parts = [{"type": "output_text", "text": script.text, "annotations": []}]
        if reason == "refusal":
            reason, parts = "completed", [*parts, {"type": "refusal", "refusal": "No."}]
        calls = [
            {"type": "function_call", "call_id": f"call_{at}", "name": name, "arguments": json.dumps(given)}
            for at, (name, given) in enumerate(script.calls)
        ]
        counts = usage and {
            "input_tokens": usage.input_tokens,
            "input_tokens_details": {
                "cached_tokens": usage.cached_tokens,
                "cache_write_tokens": usage.cache_write_tokens,
            },
            "output_tokens": usage.output_tokens,
            "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
            "total_tokens": usage.total_tokens,
        }
        return {
            "id": "resp_1",
            "object": "response",
            "status": "incomplete" if reason in INCOMPLETE else reason,
            "incomplete_details": {"reason": reason} if reason in INCOMPLETE else None,
            "error": None,
            "output": [
                {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": "Hm."}]},
                {"type": "message", "id": "msg_1", "role": "assistant", "content": parts},
                *calls,
            ],
            "usage": counts,
        }

    def events(self, script):
        whole = self.whole(script)
        ending = whole["status"] if whole["status"] in ("incomplete", "failed") else "completed"
        events = [
            {"type": "response.created", "response": {"id": "resp_1", "status": "in_progress", "output": []}},
            {"type": "response.reasoning_summary_text.delta", "delta": "Hm."},
            *({"type": "response.output_text.delta", "delta": piece} for piece in script.pieces),
            {"type": f"response.{ending}", "response": whole},
        ]
        return [sse(event, named=True) for event in events]

    def error_event(self, message):
        return sse({"type": "error", "code": "server_error", "message": message}, named=True)

    def heard(self, request):
        body, said = request.json, []
        assert (request.path, body["store"]) == ("/v1/responses", False)
        for item in body["input"]:
            match item["type"]:
                case "message":
                    said.append((item["role"], item["content"]))
                case "function_call":
                    said.append(("call", item["call_id"], item["name"], json.loads(item["arguments"])))
                case "function_call_output":
                    said.append(("result", item["call_id"], item["output"]))
        return Heard(
            body["model"],
            body["max_output_tokens"],
            body.get("temperature"),
            body.get("stop"),
            body.get("text", {}).get("format", {}).get("schema"),
            {tool["name"]: tool["parameters"] for tool in body.get("tools", ())},
            said,
        )
