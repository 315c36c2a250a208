"""Between synchronous code and open sockets."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

from asgiref.sync import async_to_sync
from channels.db import database_sync_to_async
from channels.layers import get_channel_layer
from django.db import OperationalError
from redis import RedisError

P = ParamSpec("P")
T = TypeVar("T")

_TRY_AGAIN_LATER = 1013


def publish(group: str, event: dict[str, Any]) -> None:
    """To the group's sockets, on whichever web process holds them."""
    if layer := get_channel_layer():
        async_to_sync(layer.group_send)(group, event)


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    # On the shared pool: by default all sockets would queue for one thread.
    result: T = await database_sync_to_async(function, thread_sensitive=False)(*args, **kwargs)
    return result


@dataclass
class ClosingInAnOutage:
    """A socket needs Redis and PostgreSQL. Without one it is closed, and its page asks over HTTP."""

    application: Callable[..., Awaitable[None]]

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await self.application(scope, receive, send)
        except (RedisError, OperationalError):
            with suppress(RuntimeError, OSError):  # It may be closed already.
                await send({"type": "websocket.close", "code": _TRY_AGAIN_LATER})
