"""Keeps generated values from being looked up, connected to or run."""

import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

from django.conf import settings

from apps.surfaces.bridge.registry import ADAPTERS

_ADDRESSES = {"url", "base_url", "address", "endpoint", "issuer", "api_base", "$ref", "$id", "$schema"}
_LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo"}
_CONNECTIONS = {"socket.connect", "socket.sendto"}
_PROGRAMS = {"subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.system"}

_active = []


@dataclass
class Confinement:
    port: int
    """Of the test's own server."""
    program: str
    """A path at which there is nothing to run."""
    refused: list = field(default_factory=list)
    leftovers: set = field(default_factory=lambda: set(threading.enumerate()) - {threading.current_thread()})
    """Threads of earlier tests. They are refused too, but that is not this test's fault."""

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    def harmless(self, path, body):
        """The body, with the test's own server or program wherever one is named or a vendor's is implied."""
        body = self._replaced(body)
        if isinstance(body, dict):
            if path.endswith(("/providers", "/providers/{provider_id}")):
                body["base_url"] = self.url
            if "/stdio-servers/" in path and isinstance(body.get("command"), list):
                body["command"] = [self.program]
            if path.endswith("/surfaces") and str(body.get("kind")) in ADAPTERS:
                body["kind"] = "widget"
        return body

    def _replaced(self, value, name=""):
        if isinstance(value, dict):
            return {key: self._replaced(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self._replaced(item, name) for item in value]
        if isinstance(value, str) and value and name in _ADDRESSES:
            return self.url
        if isinstance(value, str):
            return value.replace("://", "")  # Also a reference, which could name a file or a secret at AWS.
        return value

    def allows(self, event, arguments):
        if event in _LOOKUPS:
            return arguments[0] in ("127.0.0.1", b"127.0.0.1")
        if event in _CONNECTIONS:
            target = arguments[1]
            is_the_broker = isinstance(target, str) and f"://{target}" in settings.REDIS_URL
            return is_the_broker or target == ("127.0.0.1", self.port)
        return event not in _PROGRAMS or arguments[0] == self.program


@contextmanager
def confined(port, program):
    """On every thread. What it refuses is kept too, since the product may swallow the error."""
    _listen()
    _active.append(Confinement(port, program))
    try:
        yield _active[-1]
    finally:
        _active.pop()


@cache
def _listen():
    sys.addaudithook(_on_event)


def _on_event(event, arguments):
    if _active and not _active[-1].allows(event, arguments):
        if threading.current_thread() not in _active[-1].leftovers:
            _active[-1].refused.append((event, arguments[:2]))
        raise PermissionError(f"The test refuses {event}.")
