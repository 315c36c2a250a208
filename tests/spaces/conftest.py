from contextlib import ExitStack

import pytest

from apps.inference.providers import add_provider
from apps.tenants.access import SYSTEM
from tests.loopback import serving
from tests.spaces import vendors
from tests.spaces.steps import DIMENSION, MODEL, switch


@pytest.fixture
def serve(settings):
    """Starts a vendor's stand-in at an address that tenants may reach."""
    with ExitStack() as servers:

        def start(vendor):
            vendor.server = servers.enter_context(serving(vendor.respond))
            settings.TENET_ALLOW_HOSTS = [*settings.TENET_ALLOW_HOSTS, vendor.server.address]
            return vendor

        yield start


@pytest.fixture
def hosted(in_acme, serve):
    """The tenant's active model is a hosted one."""
    vendor = serve(vendors.Embedder())
    add_provider("fake", "openai-compatible", base_url=f"{vendor.server.url}/v1", actor=SYSTEM)
    switch(model=MODEL)
    vendor.server.requests.clear()
    return vendor


@pytest.fixture
def choose_store(hosted, serve):
    """Gives what `change_space` takes for a store, and its server's stand-in if it has one."""

    def choose(name):
        stand_ins = {"pinecone": lambda: vendors.Pinecone(DIMENSION), "qdrant-server": vendors.Qdrant}
        if name not in stand_ins:
            return {"store": name}, None
        vendor = serve(stand_ins[name]())
        return {"store": name.partition("-")[0], "url": vendor.server.url, "credential": vendors.KEY}, vendor

    return choose
