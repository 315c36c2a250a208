"""`/mcp`, as an ASGI application. Nothing is read, and the SDK is not loaded, until a key has been let in."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from asgiref.sync import ThreadSensitiveContext, sync_to_async
from django.conf import settings
from django.core.exceptions import RequestAborted

from apps.common.errors import Forbidden, InvalidInput, TenetError, Unauthenticated
from apps.common.json_input import check_depth
from apps.common.rest.body_limit import Receive, Send
from apps.surfaces.calls import admitted
from apps.surfaces.mcp.tools import LEAST_PERMISSION

PATHS = ("/mcp", "/mcp/")

_INVALID_REQUEST = -32600  # JSON-RPC's code.


async def application(scope: dict[str, Any], receive: Receive, send: Send) -> None:
    unread: list[Mapping[str, Any]] = []

    async def receive_or_abort() -> Mapping[str, Any]:
        message = unread.pop() if unread else await receive()
        if message["type"] == "http.disconnect":  # The SDK would reply, even after the body limit has.
            raise RequestAborted
        return message

    # A thread for each request, as Django gives: in a shared pool, waiting turns would hold up the rest.
    async with ThreadSensitiveContext():
        try:
            serve = await _admit({name.decode(): value.decode("latin-1") for name, value in scope["headers"]})
            unread.append({"type": "http.request", "body": await _checked_body(receive_or_abort)})
        except TenetError as error:
            await _refuse(error, send)
            return
        except RequestAborted:
            return
        try:
            await serve(scope, receive_or_abort, send)
        except* RequestAborted:
            pass


@sync_to_async
def _admit(headers: dict[str, str]) -> Callable[..., Awaitable[None]]:
    if headers.get("origin", settings.TENET_PUBLIC_URL) != settings.TENET_PUBLIC_URL:
        raise Forbidden(f"A request with an Origin must come from {settings.TENET_PUBLIC_URL}.")
    with admitted(headers.get("authorization", ""), LEAST_PERMISSION):
        pass
    from apps.surfaces.mcp.server import serve  # It takes seconds, so not at start or on the event loop.

    return serve


async def _checked_body(receive: Receive) -> bytes:
    parts = [await receive()]
    while parts[-1].get("more_body"):
        parts.append(await receive())
    body = b"".join(part.get("body", b"") for part in parts)
    try:
        await sync_to_async(check_depth)(body, max_depth=settings.TENET_MAX_JSON_DEPTH)
    except InvalidInput as error:
        raise TenetError(str(error)) from None  # A 400, as the SDK gives for what it cannot read.
    return body


async def _refuse(error: TenetError, send: Send) -> None:
    """As a JSON-RPC error, because MCP clients would not show the cause in a problem document."""
    refusal = {"jsonrpc": "2.0", "id": None, "error": {"code": _INVALID_REQUEST, "message": str(error)}}
    headers = [(b"content-type", b"application/json")]
    headers += [(name.lower().encode(), value.encode()) for name, value in error.headers.items()]
    if isinstance(error, Unauthenticated):
        headers.append((b"www-authenticate", b"Bearer"))
    await send({"type": "http.response.start", "status": error.status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps(refusal).encode()})
