"""The widget's WebSocket. It carries the same frames as HTTP, and adds `changed` and `progress`."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from channels.generic.websocket import AsyncJsonWebsocketConsumer
from redis import RedisError

from apps.common.errors import Forbidden, TenetError, Unauthenticated
from apps.common.sockets import in_thread
from apps.common.telemetry import names
from apps.common.telemetry.spans import entrance
from apps.common.tenancy import enter_tenant
from apps.surfaces.widget import admission
from apps.surfaces.widget.admission import Caller
from apps.surfaces.widget.exchange import exchange, refusal
from apps.surfaces.widget.live import group_of
from apps.tenants.lifecycle import find_tenant


class WidgetSocket(AsyncJsonWebsocketConsumer):
    followed: frozenset[UUID] = frozenset()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        route = scope["url_route"]["kwargs"]
        self.widget_id, self.caller = route["widget_id"], _caller(scope)
        try:
            tenant = await in_thread(find_tenant, route["slug"])
            with enter_tenant(tenant):
                await in_thread(self._admit)
        except TenetError:  # The widget then asks over HTTP, and is told why.
            await send({"type": "websocket.close"})
            return
        with enter_tenant(tenant):
            await super().__call__(scope, receive, send)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None, **_: Any) -> None:
        try:
            with entrance("widget frame", {names.SURFACE: "widget"}):
                reply = await in_thread(exchange, self.widget_id, self.caller, text_data or bytes_data or "")
        except TenetError as error:
            if isinstance(error, Unauthenticated | Forbidden):
                await self._follow(frozenset())
            await self.send_json(refusal(error))
            return
        follows_more = await self._follow(reply.followed)
        await self.send_json(reply.frame)
        if follows_more:  # Something may have happened between reading the news and joining.
            await self.conversation_changed({})

    async def disconnect(self, code: int) -> None:
        await self._follow(frozenset())

    async def conversation_changed(self, event: dict[str, Any]) -> None:
        await self.send_json({"type": "changed"})

    async def turn_progress(self, event: dict[str, Any]) -> None:
        await self.send_json({"type": "progress", "stage": event["stage"]})

    def _admit(self) -> None:
        admission.count_request(self.caller)
        admission.check_origin(admission.open_widget(self.widget_id), self.caller)

    async def _follow(self, wanted: frozenset[UUID]) -> bool:
        """Whether it joined any group."""
        before = self.followed
        with suppress(RedisError):  # Without Redis, the widget's `sync` still brings the news.
            for conversation_id in before - wanted:
                await self.channel_layer.group_discard(group_of(conversation_id), self.channel_name)
            for conversation_id in wanted - before:
                await self.channel_layer.group_add(group_of(conversation_id), self.channel_name)
            self.followed = wanted
        return bool(self.followed - before)


def _caller(scope: Any) -> Caller:
    headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
    address = (scope.get("client") or ["unknown"])[0]
    return Caller(address, headers.get(b"origin", ""), headers.get(b"host", ""))
