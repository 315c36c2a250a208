"""A customer of each surface. Each repeats what was not acknowledged, as a real client does, and no more."""

import json
import time
from contextlib import suppress
from typing import Any, Protocol
from uuid import uuid4

import httpx
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from eval.drills.outside import Bot
from eval.drills.records import Arrival
from eval.drills.waiting import PATIENCE_SECONDS, wait_until

Json = dict[str, Any]

_RETRY_SECONDS = 1
# These two are the widget's own, from connection.js.
_WIDGET_REPLY_SECONDS = 15
_WIDGET_SYNC_SECONDS = 20


class NoReply(Exception):
    pass


class Customer(Protocol):
    def ask(self, text: str) -> tuple[str, bool]:
        """The reply, and whether it cites a source."""

    def leave(self) -> None: ...


class RestCustomer:
    def __init__(self, api: httpx.Client) -> None:
        self._api, self._path = api, ""

    def ask(self, text: str) -> tuple[str, bool]:
        self._path = self._path or f"/conversations/{self._post('/conversations', {})['id']}/messages"
        turn = self._post(self._path, {"text": text, "client_id": uuid4().hex})
        return turn["text"], bool(turn["citations"])

    def leave(self) -> None:
        pass

    def _post(self, path: str, body: Json) -> Json:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                response = self._api.post(path, json=body)
                if response.is_success:
                    return dict(response.json())
                if response.is_client_error:
                    raise NoReply(response.text)
            time.sleep(_RETRY_SECONDS)
        raise NoReply


class WidgetCustomer:
    """Uses the socket while there is one, and HTTP otherwise."""

    def __init__(self, http: httpx.Client, address: str) -> None:
        self._http, self._path = http, f"/widget/{address}"
        self._socket: ClientConnection | None = None
        self._token, self._is_behind, self._deadline = "", False, 0.0

    def ask(self, text: str) -> tuple[str, bool]:
        self._deadline = time.monotonic() + PATIENCE_SECONDS
        self._open_socket()
        if not self._token:
            self._exchange({"type": "sync"})
        update = self._exchange({"type": "message", "text": text, "client_id": uuid4().hex})
        while [(each["role"], each["text"]) for each in update["messages"]][-2:-1] != [("user", text)]:
            self._wait_for_news()
            update = self._exchange({"type": "sync"})
        return update["messages"][-1]["text"], bool(update["messages"][-1]["citations"])

    def leave(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def _open_socket(self) -> None:
        url = self._http.base_url.copy_with(scheme="ws", path=f"/ws{self._path}")
        with suppress(OSError, WebSocketException):
            self._socket = self._socket or connect(str(url), proxy=None, open_timeout=2, close_timeout=1)

    def _wait_for_news(self) -> None:
        if self._socket is None:
            time.sleep(_RETRY_SECONDS)
            self._open_socket()
            return
        try:
            while not self._is_behind:
                self._receive(self._socket, _WIDGET_SYNC_SECONDS)
        except TimeoutError:
            pass
        except (OSError, WebSocketException):
            self.leave()

    def _exchange(self, frame: Json) -> Json:
        while time.monotonic() < self._deadline:
            self._is_behind = False
            reply = self._carry(json.dumps(frame | {"token": self._token}))
            if reply.get("type") == "update":
                self._token = reply["token"]
                return reply
            if reply.get("status", 500) < 500:
                raise NoReply(reply["detail"])
            time.sleep(_RETRY_SECONDS)
        raise NoReply

    def _carry(self, body: str) -> Json:
        if self._socket:
            with suppress(OSError, WebSocketException):
                self._socket.send(body)
                while True:
                    frame = self._receive(self._socket, _WIDGET_REPLY_SECONDS)
                    if frame["type"] in ("update", "error"):
                        return frame
            self.leave()
        with suppress(httpx.TransportError, ValueError):
            return dict(self._http.post(self._path, content=body, timeout=_WIDGET_REPLY_SECONDS).json())
        return {}

    def _receive(self, socket: ClientConnection, seconds: float) -> Json:
        frame: Json = json.loads(socket.recv(seconds))
        self._is_behind |= frame["type"] == "changed"
        return frame


class ChatCustomer:
    def __init__(self, bot: Bot, chat: int) -> None:
        self._bot, self._chat = bot, chat
        self._read: set[object] = set()

    def ask(self, text: str) -> tuple[str, bool]:
        start = len(self._bot.arrivals)

        def unread() -> list[Arrival]:
            recent = self._bot.arrivals[start:]
            return [each for each in recent if each.chat == self._chat and each.identity not in self._read]

        if not (wait_until(lambda: self._bot.write(self._chat, text), every=1) and wait_until(unread)):
            raise NoReply
        reply = unread()[0]
        self._read.add(reply.identity)
        return reply.text, any(button.startswith("up:") for button in reply.buttons)

    def leave(self) -> None:
        pass
