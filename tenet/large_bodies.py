"""Asks who sends a large body before it is received. Django would first spool all of it to disk."""

from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.views import redirect_to_login
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse

from apps.common.errors import Unauthenticated
from apps.common.rest.body_limit import Receive, Send
from apps.common.rest.problems import database_outage, problem_for
from apps.common.sockets import in_thread
from apps.console import errors
from apps.surfaces.openai.middleware import in_openais_form
from apps.tenants.api.gate import API_PREFIXES, NO_KEY, key_of
from apps.tenants.sessions import SessionStore

SMALL_BYTES = 256 * 1024
"""Up to here a body costs less than looking its sender up twice."""


@dataclass
class KnownSenders:
    """It only turns strangers away. Whoever passes still meets the gate."""

    handler: ASGIHandler

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        declared, received = int(dict(scope["headers"]).get(b"content-length", 0)), 0
        is_settled = not scope["path"].startswith((*API_PREFIXES, "/admin/"))

        async def receive_if_known() -> Mapping[str, Any]:
            nonlocal received, is_settled
            if not is_settled and max(declared, received) > SMALL_BYTES:
                is_settled = True
                if refusal := await in_thread(_refusal, scope):
                    await self.handler.send_response(refusal, send)
                    return {"type": "http.disconnect"}
            message = await receive()
            received += len(message.get("body", b""))
            # Django goes on listening after the body, when it is too late to answer from here.
            is_settled = is_settled or not message.get("more_body")
            return message

        await self.handler(scope, receive_if_known, send)  # type: ignore[arg-type]


def _refusal(scope: dict[str, Any]) -> HttpResponse | None:
    try:
        request = ASGIRequest(scope, BytesIO())
    except UnicodeDecodeError:
        return HttpResponse(status=400)
    if not request.path_info.startswith(API_PREFIXES):
        return _without_a_login(request)
    refusal = _without_a_key(request)
    return refusal and in_openais_form(request, refusal)


def _without_a_key(request: HttpRequest) -> HttpResponse | None:
    try:
        return None if key_of(request) else problem_for(Unauthenticated(NO_KEY))
    except Unauthenticated as error:
        return problem_for(error)
    except OperationalError:
        return database_outage()


def _without_a_login(request: HttpRequest) -> HttpResponse | None:
    try:
        session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
        return None if SESSION_KEY in session else redirect_to_login(request.get_full_path())
    except OperationalError:
        return errors.outage(request)
