import os
import socket

import httpx2
import pytest

from apps.inference.adapters import sockets
from tests.inference.vendors.cast import Caller
from tests.loopback import Reply, serving


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Whatever an SDK gets wrong, it reaches neither a vendor, a proxy nor the machine's metadata service."""
    look_up, strays = socket.getaddrinfo, []

    def only_here(host, *args, **kwargs):
        if host not in ("127.0.0.1", "localhost"):
            strays.append(host)
            raise socket.gaierror(f"{host} is not on loopback")
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", only_here)
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    yield
    assert strays == []


@pytest.fixture(scope="package")
def servers():
    with serving(None) as first, serving(None) as second:
        yield first, second


@pytest.fixture
def call(request, servers):
    servers[0].requests.clear()
    yield Caller(*request.param, servers[0])
    sockets.pool_for(httpx2.URL(servers[0].url), trusted=False).close()


@pytest.fixture
def bystander(servers):
    """A second server, which should usually hear nothing."""
    servers[1].requests.clear()
    servers[1].respond = lambda request: Reply({}, 404)
    return servers[1]
