"""The parts of OpenAI's wire format that Tenet takes."""

from typing import Any, Literal

from django.conf import settings
from ninja import Field

from apps.common.errors import InvalidInput
from apps.common.json_input import parse_json
from apps.common.rest.shapes import Body
from apps.inference.api.chat import MAX_TOKENS, ToolIn
from apps.inference.contract import Message, Role, ToolCall


class TextPart(Body):
    type: Literal["text"]
    text: str


class FunctionCall(Body):
    name: str
    arguments: str


class WireToolCall(Body):
    id: str
    function: FunctionCall
    signature: str = ""

    def call(self) -> ToolCall:
        arguments = parse_json(self.function.arguments or "{}", max_depth=settings.TENET_MAX_JSON_DEPTH)
        if not isinstance(arguments, dict):
            raise InvalidInput("A tool call's arguments must be a JSON object.")
        return ToolCall(self.id, self.function.name, arguments, self.signature)


class WireMessage(Body):
    role: Role | Literal["developer"]
    content: str | list[TextPart] = ""
    tool_calls: list[WireToolCall] = []
    tool_call_id: str = ""

    def message(self) -> Message:
        text = (
            self.content if isinstance(self.content, str) else "\n".join(part.text for part in self.content)
        )
        calls = tuple(call.call() for call in self.tool_calls)
        return Message("system" if self.role == "developer" else self.role, text, calls, self.tool_call_id)


class WireTool(Body):
    type: Literal["function"] = "function"
    function: ToolIn


class NamedSchema(Body):
    value: dict[str, Any] = Field(alias="schema")


class ResponseFormat(Body):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: NamedSchema | None = None

    def wanted_schema(self) -> dict[str, Any] | None:
        if self.type == "text":
            return None
        return self.json_schema.value if self.json_schema else {"type": "object"}


class StreamOptions(Body):
    include_usage: bool = False


class ChatCompletionIn(Body):
    model: str
    messages: list[WireMessage] = Field(min_length=1, max_length=1000)
    max_tokens: int | None = Field(None, ge=1, le=MAX_TOKENS)
    max_completion_tokens: int | None = Field(None, ge=1, le=MAX_TOKENS)
    temperature: float | None = Field(None, ge=0, le=2)
    stop: str | list[str] = []
    n: Literal[1] = 1
    tools: list[WireTool] = Field([], max_length=128)
    tool_choice: Literal["auto", "none"] = "auto"
    response_format: ResponseFormat = ResponseFormat()
    metadata: dict[str, Any] = Field({}, max_length=50)
    user: str | None = Field(
        None, max_length=255, description="Kept as `metadata.user`, which erasure finds. `agent` ignores it."
    )
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    scopes: list[str] = Field([], description="Tenet's own, for the model `agent`.")


class EmbeddingIn(Body):
    model: str = ""
    input: str | list[str]
    encoding_format: Literal["float", "base64"] = "float"
    dimensions: int | None = None
