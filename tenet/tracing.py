"""The span of an HTTP request. It is outside Django, so that it lasts as long as a stream does."""

import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from http import HTTPMethod
from typing import Any

from django.conf import settings
from django.urls import Resolver404, resolve

from apps.common.rest.body_limit import Receive, Send
from apps.common.telemetry import exporting, metrics, names
from apps.common.telemetry.spans import entrance, mark_failed
from apps.surfaces.mcp import endpoint as mcp
from apps.tenants.api.gate import API_PREFIXES
from apps.tenants.console.sites import TENANT_PREFIX

_UNTRACED = ("/healthz", "/readyz", "/static/")


@dataclass
class Traced:
    application: Callable[..., Awaitable[None]]

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        if scope["path"].startswith(_UNTRACED):
            await self.application(scope, receive, send)
            return
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "_OTHER"
        route = _route_of(scope["path"]) if exporting.tracer or exporting.meter else ""
        about = {names.HTTP_METHOD: method, names.HTTP_ROUTE: route, names.URL_SCHEME: scope.get("scheme")}

        async def send_and_note(message: Mapping[str, Any]) -> None:
            if message["type"] == "http.response.start":
                about[names.HTTP_STATUS] = message["status"]
                span.set_attribute(names.HTTP_STATUS, message["status"])
                if message["status"] >= 500:
                    mark_failed(span, str(message["status"]))
            await send(message)

        started = time.monotonic()
        with entrance(f"{method} {route}".strip(), about, parent=_callers_trace(scope)) as span:
            await self.application(scope, receive, send_and_note)
        metrics.REQUEST_DURATION.record(time.monotonic() - started, about)


def _callers_trace(scope: Mapping[str, Any]) -> str:
    """A program's trace is continued. A browser's or a platform's is not."""
    is_program = scope["path"].startswith(API_PREFIXES) or scope["path"] in mcp.PATHS
    return str(dict(scope["headers"]).get(b"traceparent", b"").decode("latin-1")) if is_program else ""


def _route_of(path: str) -> str:
    """The pattern and never the path, which can hold a token."""
    try:
        if path.startswith(TENANT_PREFIX):
            rest = path.removeprefix(TENANT_PREFIX).partition("/")[2]
            return f"{TENANT_PREFIX}<slug>/{resolve(f'/{rest}', settings.TENANT_CONSOLE_URLCONF).route}"
        return path if path in mcp.PATHS else f"/{resolve(path).route}"
    except Resolver404:
        return ""
