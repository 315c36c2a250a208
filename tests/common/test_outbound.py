"""Invariant 9. Only loopback servers made here are connected to; other ranges are judged without a socket."""

import ipaddress

import pytest

from apps.common.outbound import AddressRefused, refusal_for
from apps.sources.models import Document
from apps.sources.sync.download import put_url
from apps.tenants.access import SYSTEM
from tests.loopback import Reply, serving

PAGE = Reply(b"<title>Hours</title><p>We open at nine.</p>", content_type="text/html; charset=utf-8")


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fd00::1",
        "fe80::1%eth0",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_private_ranges_are_refused(address):
    assert "TENET_ALLOW_HOSTS" in refusal_for("example.com", address, 443, frozenset())


def test_public_addresses_pass():
    assert refusal_for("example.com", "93.184.216.34", 443, frozenset()) is None


@pytest.mark.parametrize(
    ("entry", "allowed"), [("wiki", True), ("wiki:80", True), ("10.0.0.5", True), ("wiki:81", False)]
)
def test_the_allow_list_takes_a_host_or_a_host_and_port(settings, entry, allowed):
    settings.TENET_ALLOW_HOSTS = [entry]
    assert (refusal_for("Wiki", "10.0.0.5", 80, frozenset()) is None) == allowed


def test_tenets_own_services_are_refused_even_when_listed(settings):
    settings.TENET_ALLOW_HOSTS = ["localhost"]
    own = frozenset({(ipaddress.ip_address("127.0.0.1"), 5432)})
    assert "own database" in refusal_for("localhost", "127.0.0.2", 5432, own)


def test_a_loopback_page_needs_an_entry(in_acme, settings):
    with serving(lambda request: PAGE) as server:
        with pytest.raises(AddressRefused):
            put_url(server.url, actor=SYSTEM)
        assert not server.requests
        settings.TENET_ALLOW_HOSTS = [server.address]
        assert put_url(f"{server.url}/hours", actor=SYSTEM).file_name == "hours.html"


def test_a_redirect_is_checked_too(in_acme, settings):
    with serving(lambda request: PAGE) as inner:
        with serving(lambda request: Reply(b"", 302, headers={"Location": inner.url})) as outer:
            settings.TENET_ALLOW_HOSTS = [outer.address]
            with pytest.raises(AddressRefused):
                put_url(outer.url, actor=SYSTEM)
        assert outer.requests and not inner.requests
    assert not Document.objects.exists()
