"""However a call fails, there is one request and one `ProviderError`."""

import socket
import threading
import time
import traceback
from contextlib import suppress
from email.utils import formatdate

import pytest

from apps.common.secret import Secret
from apps.inference.adapters import call as call_module
from apps.inference.contract import Failure, ProviderError
from tests.inference.vendors.cast import calling
from tests.inference.vendors.fakes.bedrock import frame
from tests.inference.vendors.fakes.script import KEY

STATUSES = {
    400: Failure.REJECTED,
    401: Failure.AUTHENTICATION,
    403: Failure.AUTHENTICATION,
    404: Failure.NOT_FOUND,
    408: Failure.TIMEOUT,
    429: Failure.RATE_LIMITED,
    500: Failure.SERVER,
    503: Failure.SERVER,
    529: Failure.SERVER,
}
one_adapter = calling("complete", kinds=["openai-compatible"])


def failure_of(call, *, requests=1, **changes):
    call.server.requests.clear()
    with pytest.raises(ProviderError) as raised:
        call(**changes)
    assert len(call.server.requests) == requests
    assert KEY not in "".join(traceback.format_exception(raised.value))
    return raised.value


@calling()
def test_each_status_is_named_with_the_vendors_words_and_never_retried(call):
    for status, failure in STATUSES.items():
        call.will_send(call.vendor.error(f"No \x00\ud83d luck with {KEY}"), status, **{"Retry-After": "7"})
        error = failure_of(call)
        assert (error.failure, error.retry_after) == (failure, 7)
        assert str(error).endswith(f"HTTP {status}. No �� luck with ***")


@calling()
def test_a_200_that_is_not_the_vendors_json_is_broken(call):
    for body in (b"<html>Welcome</html>", b"", b"null", b"[1]", b'{"hello": 1}', b"\xff\xfe", b"[" * 100_000):
        call.will_send(body)
        assert failure_of(call).failure is Failure.BROKEN_REPLY, body[:20]


@calling()
def test_a_server_that_trickles_runs_out_of_time(call):
    def trickle():
        yield opening
        for _ in range(3000):
            time.sleep(0.01)
            yield b" "

    opening = frame("messageStart", {"role": "x" * 3000})[:12] if call.vendor.kind == "bedrock" else b""
    call()  # The first call imports the SDK, which would use the time up.
    call.will_send(trickle())

    assert failure_of(call, seconds=0.3).failure is Failure.TIMEOUT


@calling()
def test_a_reply_cannot_be_of_any_size(call, monkeypatch):
    monkeypatch.setattr(call_module, "MAX_REPLY_BYTES", 50)

    error = failure_of(call)

    assert error.failure is Failure.BROKEN_REPLY
    assert "larger than" in str(error)


@calling()
def test_a_closed_port_is_a_connection_failure(call):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        call.connect(base_url=f"http://127.0.0.1:{unused.getsockname()[1]}")

        assert failure_of(call, requests=0).failure is Failure.CONNECTION


@one_adapter
@pytest.mark.parametrize("drip", [b"", b"x"], ids=["silence", "endless-header"])
def test_time_also_runs_out_before_the_body(call, drip):
    done = threading.Event()

    def stall(listener):
        with listener.accept()[0] as peer, suppress(ConnectionError):
            peer.sendall(drip and b"HTTP/1.1 200 OK\r\nX-Padding: ")
            while not done.wait(0.01):
                peer.sendall(drip)

    call()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=stall, args=[listener], daemon=True).start()
        call.connect(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}")
        error = failure_of(call, requests=0, seconds=0.3)
        done.set()

    assert error.failure is Failure.TIMEOUT


@one_adapter
def test_retry_after_may_be_a_date_or_nonsense(call):
    def waited(header):
        call.will_send({}, 429, **{"Retry-After": header})
        return failure_of(call).retry_after

    assert 3000 < waited(formatdate(time.time() + 3600, usegmt=True)) <= 3600
    assert [waited(header) for header in ("-3", "soon", "nan", "inf", "")] == [0, None, None, None, None]


@one_adapter
def test_a_long_complaint_is_scrubbed_before_it_is_cut(call):
    call.will_send({"error": KEY * 1000}, 500)

    message = str(failure_of(call))

    assert len(message) <= 500
    assert "key-" not in message


@calling()
def test_a_credential_that_cannot_be_a_header_is_not_repeated(call):
    call.connect(credential=Secret(f"{KEY}\nX-Other: é"))

    assert failure_of(call, requests=0).failure is Failure.AUTHENTICATION


@calling()
def test_an_address_that_is_none_is_rejected(call):
    call.connect(base_url="http://127.0.0.1:port/")

    assert failure_of(call, requests=0).failure is Failure.REJECTED
