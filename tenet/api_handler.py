"""Serves an API request with one visit to a kept thread.

Django's own handler starts a thread for each request, and crosses between it and the event loop seven times.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpResponseBase
from django.utils.module_loading import import_string

from apps.common.database.connections import release_connection

# A thread is added only when all are busy. Most of them wait for a turn or a provider.
_threads = ThreadPoolExecutor(1000, thread_name_prefix="api")
_FOR_BROWSERS = ("servestatic.", "django.contrib.", "django.middleware.csrf.", "apps.tenants.console.")


class ApiHandler(ASGIHandler):
    def load_middleware(self, is_async: bool = False) -> None:
        """All but what serves only browsers. That has the one view hook, CSRF."""
        chain = convert_exception_to_response(self._get_response)  # type: ignore[attr-defined]
        for name in reversed(settings.MIDDLEWARE):
            if not name.startswith(_FOR_BROWSERS):
                chain = convert_exception_to_response(import_string(name)(chain))
        hooks = dict.fromkeys(
            ["_view_middleware", "_template_response_middleware", "_exception_middleware"], ()
        )
        vars(self).update(hooks, _middleware_chain=chain)

    async def handle(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        with body:
            response = await sync_to_async(self._respond, thread_sensitive=False, executor=_threads)(
                scope, body
            )
            if response.streaming:
                await self._stream(response, receive, send)
            else:
                await self.send_response(response, send)

    def _respond(self, scope: dict[str, Any], body: IO[bytes]) -> HttpResponseBase:
        try:
            request, refusal = self.create_request(scope, body)
            response = self.get_response(request) if request else refusal
            assert response is not None  # noqa: S101 - there is always one of the two
            if not response.streaming:
                response.close()
            return response
        finally:
            release_connection()

    async def _stream(self, response: HttpResponseBase, receive: Any, send: Any) -> None:
        """Until it ends or its reader leaves."""
        sending = asyncio.create_task(self.send_response(response, send))
        leaving = asyncio.create_task(receive())
        try:
            await asyncio.wait([sending, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            sending.cancel()
            leaving.cancel()
            await asyncio.wait([sending, leaving])
            await sync_to_async(response.close)()
        if not sending.cancelled():
            sending.result()
