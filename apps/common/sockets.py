"""Between synchronous code and open sockets."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from asgiref.sync import async_to_sync
from channels.db import database_sync_to_async
from channels.layers import get_channel_layer

P = ParamSpec("P")
T = TypeVar("T")


def publish(group: str, event: dict[str, Any]) -> None:
    """To the group's sockets, on whichever web process holds them."""
    if layer := get_channel_layer():
        async_to_sync(layer.group_send)(group, event)


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    # On the shared pool: by default all sockets would queue for one thread.
    result: T = await database_sync_to_async(function, thread_sensitive=False)(*args, **kwargs)
    return result
