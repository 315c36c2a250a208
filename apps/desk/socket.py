"""The console's WebSocket. It only says which conversations have changed, and takes no orders."""

import asyncio
from typing import Any

from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.http.cookie import parse_cookie
from django.http.request import split_domain_port, validate_host
from django.urls import path
from redis import RedisError

from apps.common.errors import Forbidden, TenetError
from apps.common.sockets import in_thread
from apps.common.tenancy import enter_tenant
from apps.desk.live import desk_group
from apps.tenants.access import Permission, authorize
from apps.tenants.entry import admit

NOT_ADMITTED = 4403
_GATHERING_SECONDS = 0.1  # One click makes several changes, and asking the gate once does for them all.


class DeskSocket(AsyncJsonWebsocketConsumer):
    group = ""
    telling: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        self.changed: dict[str, list[str]] = {}
        try:
            self.group, _ = await in_thread(self._ask_gate)
            await self.channel_layer.group_add(self.group, self.channel_name)
        except (TenetError, RedisError):
            await self.close()
        else:
            await self.accept()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None, **_: Any) -> None:
        pass

    async def disconnect(self, code: int) -> None:
        if self.telling:
            self.telling.cancel()
        if self.group:
            await self.channel_layer.group_discard(self.group, self.channel_name)

    async def desk_changed(self, event: dict[str, Any]) -> None:
        self.changed[event["conversation_id"]] = event["scopes"]
        if self.telling is None or self.telling.done():
            self.telling = asyncio.create_task(self._tell())

    async def _tell(self) -> None:
        while self.changed:
            await asyncio.sleep(_GATHERING_SECONDS)
            changed, self.changed = self.changed, {}
            try:
                _, held = await in_thread(self._ask_gate)
            except TenetError:
                await self.close(NOT_ADMITTED)
                return
            if visible := [key for key, scopes in changed.items() if held is None or {*scopes} <= {*held}]:
                await self.send_json({"type": "changed", "conversations": visible})

    def _ask_gate(self) -> tuple[str, tuple[str, ...] | None]:
        headers = {name.decode(): value.decode("latin-1") for name, value in self.scope["headers"]}
        if not _is_our_origin(headers.get("origin", ""), headers.get("host", "")):
            raise Forbidden("Only the console's own pages may open this socket.")
        session_key = parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME)
        admission = admit(session_key, self.scope["url_route"]["kwargs"]["slug"])
        with enter_tenant(admission.tenant):
            return desk_group(), authorize(admission.actor, Permission.READ_CONVERSATIONS).scopes


def _is_our_origin(origin: str, host: str) -> bool:
    """A browser sends its cookies with any site's socket. Another port is another site."""
    if origin == settings.TENET_PUBLIC_URL:
        return True
    if origin not in (f"http://{host}", f"https://{host}"):
        return False
    return validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)


socket_patterns: list[Any] = [path("ws/desk/<slug:slug>", DeskSocket.as_asgi())]  # type: ignore[arg-type]
