import re

from apps.inference.contract import Stop
from tests.inference.vendors.fakes.script import Heard, Vendor, present, sse

FILTERED = (
    "SAFETY RECITATION LANGUAGE BLOCKLIST PROHIBITED_CONTENT SPII MODEL_ARMOR ESCALATION "
    "PUP_LIMITED_DISABLED IMAGE_SAFETY IMAGE_PROHIBITED_CONTENT IMAGE_RECITATION"
)
FAILED = (
    "OTHER MALFORMED_FUNCTION_CALL MALFORMED_RESPONSE UNEXPECTED_TOOL_CALL TOO_MANY_TOOL_CALLS "
    "MISSING_THOUGHT_SIGNATURE IMAGE_OTHER NO_IMAGE"
)
SIGNATURE = "c2lnbmVk"


class Google(Vendor):
    kind = "google"
    reports = ("cached_tokens", "reasoning_tokens")
    stops = {
        "STOP": Stop.STOP,
        "MAX_TOKENS": Stop.LENGTH,
        "CONTINUATION": Stop.LENGTH,
        "FINISH_REASON_UNSPECIFIED": Stop.UNKNOWN,
        **dict.fromkeys(FILTERED.split(), Stop.CONTENT_FILTER),
        **dict.fromkeys(FAILED.split(), Stop.ERROR),
    }

    def is_stream(self, request):
        return request.path.endswith(":streamGenerateContent?alt=sse")

    def key_in(self, request):
        return request.headers["x-goog-api-key"]

    def whole(self, script):
        return self._last(script, [{"text": "Hm.", "thought": True}, {"text": script.text}])

    def events(self, script):
        parts = [{"text": "Hm.", "thought": True}, *({"text": piece} for piece in script.pieces)]
        chunks = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts]
        return [*map(sse, chunks), sse(self._last(script, []))]

    def _last(self, script, parts):
        usage = script.usage
        counts = usage and {
            "promptTokenCount": usage.input_tokens,
            "cachedContentTokenCount": usage.cached_tokens,
            "candidatesTokenCount": usage.output_tokens - usage.reasoning_tokens,
            "thoughtsTokenCount": usage.reasoning_tokens,
        }
        calls = [
            {"functionCall": {"name": name, "args": given}, "thoughtSignature": SIGNATURE}
            for name, given in script.calls
        ]
        candidate = present(
            content={"role": "model", "parts": parts + calls}, finishReason=self.reason(script)
        )
        if script.stop == "CONTINUATION":
            candidate["continuationToken"] = "bW9yZQ=="
        return present(candidates=[candidate], usageMetadata=counts)

    def error(self, message):
        return {"error": {"code": 503, "message": message, "status": "UNAVAILABLE"}}

    def heard(self, request):
        body, config = request.json, request.json["generationConfig"]
        said = [("system", part["text"]) for part in body.get("systemInstruction", {}).get("parts", ())]
        for content in body["contents"]:
            for part in content["parts"]:
                match part:
                    case {"text": text}:
                        said.append(({"model": "assistant", "user": "user"}[content["role"]], text))
                    case {"functionCall": call}:
                        said.append(("call", call["name"], call["name"], call["args"]))
                    case {"functionResponse": result}:
                        said.append(("result", result["name"], result["response"]["output"]))
        tools = [tool for group in body.get("tools", ()) for tool in group["functionDeclarations"]]
        return Heard(
            re.match(r"/v1beta/models/(.*):", request.path)[1],
            config["maxOutputTokens"],
            config.get("temperature"),
            config.get("stopSequences"),
            config.get("responseJsonSchema"),
            {
                tool["name"]: tool.get("parametersJsonSchema") or tool["parameters_json_schema"]
                for tool in tools
            },
            said,
        )
