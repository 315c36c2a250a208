"""/v1: the governed models and the verified agent, for OpenAI's clients."""

import base64
import struct
from collections.abc import Generator, Sequence
from contextlib import closing
from copy import copy
from typing import Any

from ninja import Router

from apps.budgets.features import Feature
from apps.common.errors import InvalidInput, NotFound
from apps.common.rest.events import EventStream
from apps.conversations import inbound
from apps.conversations.shapes import TurnOut
from apps.inference import gateway, vectors
from apps.inference.api.idempotency import idempotent
from apps.inference.calls import DEFAULT_MAX_TOKENS, Call
from apps.inference.contract import Tool, Usage
from apps.inference.models import Route, Trace
from apps.inference.requests import chat_call
from apps.inference.routes import route_for
from apps.sources.values import Utterance
from apps.surfaces.openai import replies
from apps.surfaces.openai.replies import Ending
from apps.surfaces.openai.shapes import ChatCompletionIn, EmbeddingIn
from apps.tenants.access import Actor, Permission, authorize
from apps.tenants.api.gate import ApiRequest, Requires

router = Router(tags=["OpenAI-style"], auth=Requires(Permission.USE_MODELS))

AGENT = "agent"


@router.get("/models")
def list_models(request: ApiRequest) -> dict[str, Any]:
    chat, embeddings = route_for(Feature.CHAT), vectors.embedding_route()
    names = [AGENT, *([Feature.CHAT, *chat.chain] if chat else []), Feature.EMBEDDINGS, *embeddings.chain]
    return {
        "object": "list",
        "data": [{"id": n, "object": "model", "created": 0, "owned_by": "tenet"} for n in names],
    }


@router.post("/chat/completions")
@idempotent
def create_chat_completion(request: ApiRequest, body: ChatCompletionIn) -> Any:
    if body.model == AGENT:
        ending = _ask_agent(body, request.auth)
        parts: Generator[str | Ending, None, None] = (part for part in (ending.text, ending))
    elif body.stream:
        parts = _stream(_call(body))
    else:
        ending = Ending.of(gateway.complete(_call(body)))
    if body.stream:
        return EventStream(replies.chunks(body.model, parts, with_usage=body.stream_options.include_usage))
    return replies.completion(body.model, ending)


@router.post("/embeddings")
@idempotent
def create_embeddings(request: ApiRequest, body: EmbeddingIn) -> dict[str, Any]:
    route = _starting_at(body.model or Feature.EMBEDDINGS, Feature.EMBEDDINGS, vectors.embedding_route())
    found = vectors.embed(
        [body.input] if isinstance(body.input, str) else body.input, purpose="query", route=route
    )
    if body.dimensions not in (None, len(found.vectors[0])):
        raise InvalidInput(
            f"This model's vectors have {len(found.vectors[0])} dimensions, and are not shortened."
        )
    encode = _base64 if body.encoding_format == "base64" else list
    return {
        "object": "list",
        "model": found.model,
        "data": [
            {"object": "embedding", "index": i, "embedding": encode(v)} for i, v in enumerate(found.vectors)
        ],
        "usage": {"prompt_tokens": found.usage.input_tokens, "total_tokens": found.usage.total_tokens},
    }


def _ask_agent(body: ChatCompletionIn, actor: Actor) -> Ending:
    """System messages are left out: the tenant's prompts and policies steer the agent, not its callers."""
    authorize(actor, Permission.ASK)
    messages = [wire.message() for wire in body.messages]
    said = [
        Utterance(message.role, message.content)
        for message in messages
        if message.role in ("user", "assistant")
    ]
    if not said or said[-1].role != "user":
        raise InvalidInput("The last message must be the user's.")
    if body.response_format.wanted_schema() is not None:
        raise InvalidInput("The model 'agent' replies in text, and takes no response format.")
    turn = inbound.ask(said[-1].text, surface="openai", history=said[:-1], scopes=body.scopes, actor=actor)
    shown = TurnOut.from_orm(inbound.wait_for(turn)).model_dump()
    spent = Trace.objects.filter(turn_id=turn.id).values_list("usage", flat=True)
    finish_reason = "content_filter" if shown["result"] == "blocked" else "stop"
    return Ending(shown.pop("text"), finish_reason, sum((Usage(**usage) for usage in spent), Usage()), shown)


def _call(body: ChatCompletionIn) -> Call:
    return chat_call(
        [wire.message() for wire in body.messages],
        route=_starting_at(body.model, Feature.CHAT, route_for(Feature.CHAT)),
        schema=body.response_format.wanted_schema(),
        tools=[Tool(**tool.function.model_dump()) for tool in body.tools if body.tool_choice != "none"],
        max_tokens=body.max_completion_tokens or body.max_tokens or DEFAULT_MAX_TOKENS,
        temperature=body.temperature,
        stop_sequences=(body.stop,) if isinstance(body.stop, str) else tuple(body.stop),
        metadata=({"user": body.user} if body.user else {}) | body.metadata,
    )


def _stream(call: Call) -> Generator[str | Ending, None, None]:
    with closing(gateway.stream(call)) as parts:
        for part in parts:
            yield part if isinstance(part, str) else Ending.of(part)


def _starting_at(model: str, feature: Feature, route: Route | None) -> Route | None:
    """The feature's name means its whole route, and a model on it means the route from there on."""
    if model == feature:
        return route
    for index, name in enumerate(route.chain if route else ()):
        if route and model in (name, name.partition("/")[2]):
            shortened = copy(route)
            shortened.chain = route.chain[index:]
            return shortened
    raise NotFound(
        f"The model {model[:100]!r} is not on the {feature} route. GET /v1/models lists those that are."
    )


def _base64(vector: Sequence[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
