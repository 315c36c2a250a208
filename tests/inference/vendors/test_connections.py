"""TLS, and calls that overlap."""

import ssl
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from datetime import UTC, datetime, timedelta
from threading import Barrier

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from apps.common.secret import Secret
from apps.inference.adapters import sockets
from apps.inference.contract import Failure, ProviderError, Stop
from tests.inference.vendors.cast import calling
from tests.inference.vendors.fakes.script import Script
from tests.loopback import Server


@pytest.fixture
def certificate(tmp_path):
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=localhost"),
        datetime.now(UTC),
    )
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    path = tmp_path / "localhost.pem"
    path.write_bytes(
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        + signed.public_bytes(Encoding.PEM)
    )
    yield path
    forget_certificates()


def forget_certificates():
    sockets.tls_context.cache_clear()
    sockets._pool.cache_clear()


@calling("stream", kinds=["openai-compatible"])
def test_a_certificate_must_be_trusted_and_for_the_host(call, certificate, monkeypatch):
    def accept(server):
        peer, address = server.socket.accept()
        return context.wrap_socket(peer, server_side=True), address

    def refused(host):
        call.connect(base_url=f"https://{host}:{call.server.server_port}/v1")
        with pytest.raises(ProviderError, match="CERTIFICATE_VERIFY_FAILED") as raised:
            call()
        return raised.value.failure is Failure.CONNECTION

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    monkeypatch.setattr(Server, "get_request", accept)
    assert refused("localhost")

    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    forget_certificates()
    assert call().stop is Stop.STOP
    assert refused("127.0.0.1")


@calling()
def test_calls_that_overlap_keep_their_own_credentials(call):
    names, together = [f"tenant-{number}" for number in range(4)], Barrier(4)

    def respond(request):
        together.wait(30)
        return call.answer(request, Script())

    def call_as(name):
        own = copy(call)
        own.connect(credential=Secret(name))
        return own(model=name)

    call.server.respond = respond
    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(call_as, names))

    assert sorted(map(call.vendor.key_in, call.server.requests)) == names
    assert all(call.vendor.key_in(each) in f"{each.path} {each.body}" for each in call.server.requests)
