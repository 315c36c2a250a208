"""Connection pools whose every read and write ends by the call's deadline.

An HTTP library's timeout starts afresh with each byte, so a server that trickles could hold a call for ever.
"""

import os
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpcore2
import httpx2

CONNECT_SECONDS = 10
IDLE_SECONDS = 15
IDLE_CONNECTIONS = 32
WRITE_BYTES = 16_384

_deadline: ContextVar[float] = ContextVar("provider_deadline")


@contextmanager
def until(deadline: float) -> Iterator[None]:
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def pool_for(url: httpx2.URL, *, trusted: bool) -> httpcore2.ConnectionPool:
    """Addresses are checked only as they are connected to, so tenants never reuse the operator's sockets."""
    proxies = getproxies() if trusted and not proxy_bypass(url.netloc.decode()) else {}
    return _pool(trusted, proxies.get(url.scheme) or proxies.get("all"))


@cache
def tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


@cache
def _pool(trusted: bool, proxy_url: str | None) -> httpcore2.ConnectionPool:
    return httpcore2.ConnectionPool(
        ssl_context=tls_context(),
        proxy=_proxy(proxy_url) if proxy_url else None,
        max_connections=None,
        max_keepalive_connections=IDLE_CONNECTIONS,
        keepalive_expiry=IDLE_SECONDS,
        network_backend=_Backend(),
    )


os.register_at_fork(after_in_child=_pool.cache_clear)


def _proxy(url: str) -> httpcore2.Proxy:
    proxy = httpx2.Proxy(url if "://" in url else f"http://{url}")
    return httpcore2.Proxy(str(proxy.url), auth=proxy.raw_auth)


def _seconds_left() -> float:
    left = _deadline.get() - time.monotonic()
    if left <= 0:
        raise httpcore2.ReadTimeout
    return left


class _Backend(httpcore2.NetworkBackend):
    def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore2.NetworkStream:
        return _Stream(httpcore2.SyncBackend().connect_tcp(host, port, min(_seconds_left(), CONNECT_SECONDS)))


class _Stream(httpcore2.NetworkStream):
    def __init__(self, inner: httpcore2.NetworkStream) -> None:
        self._inner = inner

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._inner.read(max_bytes, _seconds_left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), WRITE_BYTES):
            self._inner.write(buffer[start : start + WRITE_BYTES], _seconds_left())

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        return _Stream(self._inner.start_tls(ssl_context, server_hostname, _seconds_left()))

    def get_extra_info(self, info: str) -> Any:
        return self._inner.get_extra_info(info)

    def close(self) -> None:
        self._inner.close()
