"""The governed models, for a tenant's other software."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import asdict
from decimal import Decimal
from typing import Any
from uuid import UUID

from ninja import Field, Router, Schema

from apps.common.errors import TenetError
from apps.common.rest.events import EventStream, StreamFailed, event
from apps.common.rest.problems import problem_document
from apps.common.rest.shapes import Body
from apps.inference import gateway, vectors
from apps.inference.api.idempotency import idempotent
from apps.inference.calls import DEFAULT_MAX_TOKENS, Call, Result
from apps.inference.contract import Message, Purpose, Role, Stop, Tool, ToolCall, Usage
from apps.inference.requests import chat_call
from apps.prompts.registry import resolve_prompt
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires

router = Router(tags=["Models"], auth=Requires(Permission.USE_MODELS))

MAX_TOKENS = 200_000


class ToolCallShape(Body):
    id: str
    name: str
    arguments: dict[str, Any]
    signature: str = Field("", description="Send it back unchanged with the call.")


class ChatMessage(Body):
    role: Role
    content: str = ""
    tool_calls: list[ToolCallShape] = []
    tool_call_id: str = ""

    def message(self) -> Message:
        calls = tuple(ToolCall(**call.model_dump()) for call in self.tool_calls)
        return Message(self.role, self.content, calls, self.tool_call_id)


class ToolIn(Body):
    name: str
    description: str = ""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}


class Generation(Body):
    prompt: str = Field("", description="The name of a stored prompt.")
    label: str | None = Field(None, description="Of the prompt. By default its published version is used.")
    version: int | None = Field(None, ge=1, lt=2**31)
    variables: dict[str, Any] = {}
    output_schema: dict[str, Any] | None = Field(None, description="A JSON Schema that the reply must fit.")
    max_tokens: int = Field(DEFAULT_MAX_TOKENS, ge=1, le=MAX_TOKENS)
    temperature: float | None = Field(
        None, ge=0, le=2, description="At 0, an identical call is served from the cache."
    )
    stop: list[str] = Field([], max_length=4)
    metadata: dict[str, Any] = Field({}, max_length=50, description="Kept on the trace.")
    stream: bool = Field(False, description="Server-sent events: `text` pieces, then `done` or `error`.")

    def call(self, messages: list[Message], tools: list[Tool]) -> Call:
        return chat_call(
            messages,
            prompt=resolve_prompt(self.prompt, label=self.label, version=self.version)
            if self.prompt
            else None,
            schema=self.output_schema,
            tools=tools,
            stop_sequences=tuple(self.stop),
            **self.model_dump(include={"variables", "max_tokens", "temperature", "metadata"}),
        )


class ChatIn(Generation):
    messages: list[ChatMessage] = Field([], max_length=1000)
    tools: list[ToolIn] = Field(
        [], max_length=128, description="The model may propose these. Tenet runs none."
    )


class CompletionIn(Generation):
    text: str = Field("", description="What to reply to, unless the prompt's template says it.")


class UsageOut(Schema):
    input_tokens: int = Field(description="Cached tokens included.")
    output_tokens: int = Field(description="Reasoning tokens included.")
    total_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    reasoning_tokens: int
    estimated: bool = Field(description="The provider did not report all of it.")


class ChatOut(Schema):
    text: str
    stop_reason: Stop
    output: Any = Field(description="The text parsed, when there was a schema.")
    tool_calls: list[ToolCallShape]
    model: str
    usage: UsageOut
    usd: float | None
    cache: str | None = Field(description="`hit` or `miss`, when the call could be cached.")
    degraded: bool
    trace_id: UUID


class EmbeddingsIn(Body):
    input: str | list[str]
    purpose: Purpose = "query"


class EmbeddingsOut(Schema):
    embeddings: list[list[float]]
    model: str
    usage: UsageOut
    trace_id: UUID


@router.post("/chat", response=ChatOut)
@idempotent
def chat(request: ApiRequest, body: ChatIn) -> Any:
    tools = [Tool(**tool.model_dump()) for tool in body.tools]
    return _respond(body.call([said.message() for said in body.messages], tools), stream=body.stream)


@router.post("/completions", response=ChatOut)
@idempotent
def complete(request: ApiRequest, body: CompletionIn) -> Any:
    """One text in, one text out."""
    return _respond(body.call([Message("user", body.text)] if body.text else [], []), stream=body.stream)


@router.post("/embeddings", response=EmbeddingsOut)
@idempotent
def embed(request: ApiRequest, body: EmbeddingsIn) -> dict[str, Any]:
    """By the `embeddings` route or, with none, the local model."""
    found = vectors.embed([body.input] if isinstance(body.input, str) else body.input, purpose=body.purpose)
    return {**vars(found), "embeddings": found.vectors, "usage": usage_fields(found.usage)}


def usage_fields(usage: Usage) -> dict[str, Any]:
    return asdict(usage) | {"total_tokens": usage.total_tokens}


def as_float(usd: Decimal | None) -> float | None:
    return None if usd is None else float(usd)


def _respond(call: Call, *, stream: bool) -> Any:
    return EventStream(_events(call)) if stream else _shown(gateway.complete(call))


def _events(call: Call) -> Generator[bytes, None, None]:
    begun = False
    try:
        with closing(gateway.stream(call)) as parts:
            for part in parts:
                yield event({"text": part}, "text") if isinstance(part, str) else event(_shown(part), "done")
                begun = True
    except TenetError as error:
        if not begun:
            raise
        document = problem_document(error.status, str(error), code=error.code, **error.extra)
        raise StreamFailed(event(document, "error")) from error


def _shown(result: Result) -> dict[str, Any]:
    fields = asdict(result)
    changed = {
        "usage": usage_fields(result.usage),
        "usd": as_float(result.usd),
        "cache": result.cache or None,
    }
    return {"stop_reason": fields.pop("stop"), **fields, **changed}
