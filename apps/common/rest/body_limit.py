"""Refuses an oversized request as it arrives. Django would first spool all of it to disk."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from django.conf import settings

from apps.common.errors import TooLarge
from apps.common.rest.problems import CONTENT_TYPE, problem_document

Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]

_FORM_OVERHEAD_BYTES = 64 * 1024
_TAKING_UPLOADS = ("/api/", "/admin/")


@dataclass
class BodyLimit:
    application: Callable[..., Awaitable[None]]

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        is_form = headers.get(b"content-type", b"").lower().startswith(b"multipart/form-data")
        is_upload = is_form and scope["path"].startswith(_TAKING_UPLOADS)
        limit = settings.TENET_MAX_UPLOAD_BYTES if is_upload else settings.TENET_MAX_JSON_BYTES
        room = limit + (_FORM_OVERHEAD_BYTES if is_upload else 0)

        async def receive_within_limit() -> Mapping[str, Any]:
            nonlocal room
            message = await receive()
            room -= len(message.get("body", b""))
            if room >= 0:
                return message
            await _refuse(send, limit)
            return {"type": "http.disconnect"}

        if int(headers.get(b"content-length", 0)) > room:
            await _refuse(send, limit)
        else:
            await self.application(scope, receive_within_limit, send)


def too_large(limit: int) -> TooLarge:
    return TooLarge(f"The request is larger than the limit of {limit:,} bytes.")


async def _refuse(send: Send, limit: int) -> None:
    body = json.dumps(problem_document(TooLarge.status, str(too_large(limit)), code=TooLarge.code)).encode()
    headers = [(b"content-type", CONTENT_TYPE.encode()), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": TooLarge.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
