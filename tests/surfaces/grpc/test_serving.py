"""With no worker, so that a call waits until the test runs its turn."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import pytest
from click.testing import CliRunner
from django.db import connection
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from apps.common.errors import Unavailable
from apps.conversations.models import Turn
from apps.conversations.surfaces import show_progress
from apps.jobs.models import Queue
from apps.jobs.presence import Heartbeat
from apps.jobs.runner import drain
from apps.surfaces.grpc import server, tenet_pb2
from apps.tenants.access import SYSTEM
from apps.tenants.keys import authenticate_key, revoke_key
from tenet.cli import main
from tenet.local.roles import is_ready
from tests.surfaces.grpc.clients import Client, own_server, refusal
from tests.world import eventually

SERVING, NOT_SERVING = HealthCheckResponse.SERVING, HealthCheckResponse.NOT_SERVING


def waiting_stream(client):
    stream = client.start("AskWithProgress", question="Hello")
    turn = eventually(Turn.objects.first)
    show_progress(turn.conversation, "screen")
    assert next(stream).stage == "screen"
    return stream


def test_health_follows_readiness_and_needs_no_key(database):
    heartbeat = Heartbeat([Queue.TURNS])
    with own_server(is_ready) as channel:
        health = HealthStub(channel)
        watch = health.Watch(HealthCheckRequest(service="tenet.v1.Tenet"), timeout=120)
        assert next(watch).status == health.Check(HealthCheckRequest()).status == NOT_SERVING
        heartbeat.start()
        try:
            assert next(watch).status == health.Check(HealthCheckRequest()).status == SERVING
        finally:
            heartbeat.stop()
        assert refusal(lambda: health.Check(HealthCheckRequest(service="other")))[0] == "NOT_FOUND"


def test_waiting_calls_hold_no_database_connection(client, in_acme):
    count = connection.pool.max_size + 1
    streams = [client.start("AskWithProgress", question="Hello") for _ in range(count)]
    eventually(lambda: Turn.objects.count() == count)

    drain("turns")

    assert [list(stream)[-1].turn.result for stream in streams] == ["smalltalk"] * count


def test_a_cancelled_call_frees_its_thread_and_its_turn_goes_on(in_acme, monkeypatch, settings):
    settings.TENET_TURN_SECONDS = 600
    monkeypatch.setattr(server, "MAX_CALLS", 1)
    with own_server() as channel:
        client = Client(channel, in_acme.api.key)
        stream = waiting_stream(client)
        assert client.refusal("Ask")[0] == "RESOURCE_EXHAUSTED"

        stream.cancel()

        eventually(lambda: client.refusal("Ask")[0] == "INVALID_ARGUMENT")
    drain("turns")
    assert Turn.objects.get().result == "smalltalk"


def test_a_key_that_is_revoked_during_a_stream_gets_no_turn(client, in_acme):
    stream = waiting_stream(client)
    revoke_key(authenticate_key(in_acme.api.key), actor=SYSTEM)
    drain("turns")

    # The second, if it was revoked between the server's look at the key and at its role.
    assert refusal(lambda: list(stream))[0] in ("UNAUTHENTICATED", "PERMISSION_DENIED")


def test_a_turn_that_no_worker_takes_is_handed_off(client, settings):
    settings.TENET_TURN_SECONDS = 1

    turn = client.call("Ask", question="Hello")

    assert (turn.result, turn.reason) == ("handed_off", "timeout")


def test_stopping_lets_a_call_finish(in_acme):
    with ExitStack() as running, ThreadPoolExecutor(1) as stopper:
        port = running.enter_context(server.serving("127.0.0.1", 0, is_ready=lambda: True, drain_seconds=60))
        with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
            client = Client(channel, in_acme.api.key)
            call = client.stub.Ask.future(tenet_pb2.AskRequest(question="Hello"), metadata=client.metadata)
            eventually(Turn.objects.exists)
            watch = HealthStub(channel).Watch(HealthCheckRequest(), timeout=120)
            assert next(watch).status == SERVING

            stopper.submit(running.close)

            assert next(watch).status == NOT_SERVING
            watch.cancel()
            eventually(lambda: client.refusal("Ask")[0] == "UNAVAILABLE")
            drain("turns")
            assert call.result().result == "smalltalk"


def test_a_port_is_never_shared():
    with server.serving("127.0.0.1", 0, is_ready=lambda: True) as port:
        with (
            pytest.raises(Unavailable, match="Cannot listen"),
            server.serving("127.0.0.1", port, is_ready=bool),
        ):
            pass
        assert f"Port {port} is already in use" in CliRunner().invoke(main, ["grpc", "--port", port]).output
        assert "must differ" in CliRunner().invoke(main, ["up", "--port", port, "--grpc-port", port]).output
