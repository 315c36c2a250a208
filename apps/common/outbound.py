"""Keeps addresses that tenants supply from reaching inward.

The check runs in Python's `socket.connect` audit event. So it sees the address that is really
connected to, after DNS and redirects, whichever HTTP library or SDK makes the connection.
"""

import ipaddress
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from apps.common.errors import InvalidInput

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class AddressRefused(InvalidInput):
    pass


@dataclass
class _Guard:
    own_services: frozenset[tuple[Address, int]]
    host: str = ""
    refusal: AddressRefused | None = None


_guard: ContextVar[_Guard | None] = ContextVar("outbound_guard", default=None)


@contextmanager
def outward_only() -> Iterator[None]:
    """Check every connection that this thread makes inside the block. Use no proxy in it."""
    _listen()
    guard = _Guard(_own_services())
    token = _guard.set(guard)
    try:
        yield
    except Exception:
        if guard.refusal:  # Clients wrap it in errors of their own.
            raise guard.refusal from None
        raise
    finally:
        _guard.reset(token)


@contextmanager
def unguarded() -> Iterator[None]:
    """For Tenet's own services, from inside `outward_only`."""
    token = _guard.set(None)
    try:
        yield
    finally:
        _guard.reset(token)


def refusal_for(host: str, address: str, port: int, own: frozenset[tuple[Address, int]]) -> str | None:
    ip = _plain(address)
    if (ip, port) in own or ((ip.is_loopback or ip.is_unspecified) and _has_loopback(own, port)):
        return f"{host}:{port} is Tenet's own database or broker."
    names = {host.lower(), str(ip), f"[{ip}]"}
    listed = (names | {f"{name}:{port}" for name in names}) & set(settings.TENET_ALLOW_HOSTS)
    if listed or (ip.is_global and not ip.is_multicast):
        return None
    return (
        f"{host}:{port} is a private address. "
        "To allow it, the operator adds it to TENET_ALLOW_HOSTS and restarts Tenet."
    )


@cache
def _listen() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("socket.getaddrinfo", "socket.connect") or (guard := _guard.get()) is None:
        return
    if event == "socket.getaddrinfo":
        guard.host = arguments[0].decode() if isinstance(arguments[0], bytes) else str(arguments[0])
        return
    target = arguments[1]
    try:
        reason = refusal_for(guard.host or target[0], target[0], target[1], guard.own_services)
    except ValueError:
        reason = "Only Internet addresses can be connected to."
    if reason:
        guard.refusal = AddressRefused(reason)
        # As an OSError, it lets the client close its socket and try the host's next address.
        raise PermissionError(reason)


def _plain(address: str) -> Address:
    """The IPv4 address inside an IPv6 one, if there is one."""
    ip = ipaddress.ip_address(str(address).partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        return (
            ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
            if ip in _NAT64
            else ip.ipv4_mapped or ip.sixtofour or ip
        )
    return ip


def _has_loopback(own: frozenset[tuple[Address, int]], port: int) -> bool:
    return any(ip.is_loopback and own_port == port for ip, own_port in own)


def _own_services() -> frozenset[tuple[Address, int]]:
    database, redis = settings.DATABASES["default"], urlsplit(settings.REDIS_URL)
    found = set()
    for host, port in [(database["HOST"], database["PORT"] or 5432), (redis.hostname, redis.port or 6379)]:
        if host and not str(host).startswith("/"):
            with suppress(OSError):
                found |= {
                    (_plain(str(info[4][0])), int(info[4][1]))
                    for info in socket.getaddrinfo(str(host), str(port))
                }
    return frozenset(found)
