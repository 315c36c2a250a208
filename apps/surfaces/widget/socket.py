"""The widget's WebSocket.

The widget sends `hello` (with its token, if it has one), then `message`, and `sync` now and then.
The server sends `welcome`, `update`, `progress` and `error`.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Literal, ParamSpec, TypeVar

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from redis import RedisError

from apps.common.errors import Forbidden, NotFound, TenetError
from apps.common.tenancy import enter_tenant
from apps.surfaces.widget.live import group_of
from apps.surfaces.widget.visits import Visit
from apps.tenants.lifecycle import find_tenant

P = ParamSpec("P")
T = TypeVar("T")

CLOSED_FOR_GOOD = 4404


class Hello(BaseModel):
    type: Literal["hello"]
    token: str | None = Field(None, max_length=500)
    after: int = Field(0, ge=0, lt=2**31)


class Said(BaseModel):
    type: Literal["message"]
    text: str
    client_id: str = ""


class Sync(BaseModel):
    type: Literal["sync"]


_FRAME: TypeAdapter[Hello | Said | Sync] = TypeAdapter(
    Annotated[Hello | Said | Sync, Field(discriminator="type")]
)


class WidgetSocket(AsyncJsonWebsocketConsumer):
    visit: Visit | None = None
    seen = 0

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            self.tenant = await _in_thread(find_tenant, scope["url_route"]["kwargs"]["slug"])
        except NotFound:
            await send({"type": "websocket.close"})
            return
        with enter_tenant(self.tenant):
            await super().__call__(scope, receive, send)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None, **_: Any) -> None:
        frame = None
        try:
            frame = _FRAME.validate_json(text_data or bytes_data or "")
            await self._handle(frame)
        except ValidationError as error:
            await self._refuse(f"The frame is not valid: {error.errors()[0]['msg']}.")
        except (Forbidden, NotFound):
            await self.close(CLOSED_FOR_GOOD)
        except TenetError as error:
            await self._refuse(str(error), client_id=frame.client_id if isinstance(frame, Said) else "")

    async def disconnect(self, code: int) -> None:
        if self.visit:
            await self.channel_layer.group_discard(group_of(self.visit.conversation_id), self.channel_name)

    async def conversation_changed(self, event: dict[str, Any]) -> None:
        try:
            await self._send_news()
        except (Forbidden, NotFound):
            await self.close(CLOSED_FOR_GOOD)

    async def turn_progress(self, event: dict[str, Any]) -> None:
        await self.send_json({"type": "progress", "stage": event["stage"]})

    async def _handle(self, frame: Hello | Said | Sync) -> None:
        match frame, self.visit:
            case Hello(), None:
                await self._greet(frame)
            case Said(), Visit() as visit:
                address = (self.scope.get("client") or ["unknown"])[0]
                await _in_thread(visit.say, frame.text, client_id=frame.client_id, address=address)
            case Sync(), Visit():
                pass
            case _:
                raise TenetError("Say hello first, and only once.")
        await self._send_news()

    async def _greet(self, hello: Hello) -> None:
        widget_id = self.scope["url_route"]["kwargs"]["widget_id"]
        self.visit = await _in_thread(Visit.resume, widget_id, hello.token or "")
        resumed = (hello.token or "").startswith(self.visit.conversation_id.hex)
        self.seen = hello.after if resumed else 0
        with suppress(RedisError):  # Without Redis, the widget's `sync` still brings the news.
            await self.channel_layer.group_add(group_of(self.visit.conversation_id), self.channel_name)
        await self.send_json(
            {
                "type": "welcome",
                "token": self.visit.token,
                "resumed": resumed,
                "name": self.tenant.name,
                "max_characters": settings.TENET_MAX_MESSAGE_CHARACTERS,
            }
        )

    async def _send_news(self) -> None:
        if self.visit:
            news = await _in_thread(self.visit.news, after=self.seen)
            self.seen = max([self.seen, *(message["position"] for message in news["messages"])])
            await self.send_json({"type": "update", **news})

    async def _refuse(self, detail: str, *, client_id: str = "") -> None:
        await self.send_json({"type": "error", "detail": detail, "client_id": client_id[:200]})


async def _in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    # On the shared pool: by default all sockets would queue for one thread.
    result: T = await database_sync_to_async(function, thread_sensitive=False)(*args, **kwargs)
    return result
