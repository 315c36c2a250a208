"""The gRPC server. Each call has a thread, as the domain's code is synchronous."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import grpc
from django.conf import settings
from google.protobuf.descriptor import MethodDescriptor

from apps.common.errors import Unavailable
from apps.surfaces.grpc import tenet_pb2
from apps.surfaces.grpc.gate import admitted, answering
from apps.surfaces.grpc.health import reporting_health
from apps.surfaces.grpc.methods import METHODS, Call

SERVICE = tenet_pb2.DESCRIPTOR.services_by_name["Tenet"]
MAX_CALLS = 200  # Most of them only wait for a worker.

_LARGEST_OPTION = 2**31 - 1


@contextmanager
def serving(host: str, port: int, *, is_ready: Callable[[], bool], drain_seconds: float = 0) -> Iterator[int]:
    """Yields the port. On the way out it takes no new calls, and gives those under way time to finish."""
    with ThreadPoolExecutor(MAX_CALLS, thread_name_prefix="grpc") as threads:
        handlers = {declared.name: _handler(declared) for declared in SERVICE.methods}
        server = grpc.server(
            threads,
            handlers=[grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)],
            maximum_concurrent_rpcs=MAX_CALLS,
            options=[
                ("grpc.max_receive_message_length", min(settings.TENET_MAX_JSON_BYTES, _LARGEST_OPTION)),
                ("grpc.so_reuseport", 0),  # Otherwise a second installation could take half of the calls.
            ],
        )
        try:
            port = server.add_insecure_port(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
        except RuntimeError as error:
            raise Unavailable(f"Cannot listen on {host}, port {port}.") from error
        try:
            with reporting_health(server, [SERVICE.full_name], is_ready):
                server.start()
                yield port
        finally:
            server.stop(drain_seconds).wait()


def _handler(declared: MethodDescriptor) -> "grpc.RpcMethodHandler[Any, Any]":
    if declared.server_streaming:
        return grpc.unary_stream_rpc_method_handler(partial(_stream, declared.name))
    return grpc.unary_unary_rpc_method_handler(partial(_reply, declared.name))


def _reply(name: str, request: bytes, context: grpc.ServicerContext) -> bytes:
    with closing(_stream(name, request, context)) as replies:
        return next(replies, b"")


def _stream(name: str, request: bytes, context: grpc.ServicerContext) -> Generator[bytes, None, None]:
    """Passes the gate anew for each reply, so that no tenant or connection is held while the caller reads."""
    method, replies = METHODS[name], None
    with answering(f"{SERVICE.full_name}/{name}", context):
        while True:
            with admitted(context, method.permission) as actor:
                replies = replies or method.replies(Call(request, actor, context.is_active))
                reply = next(replies, None)
            if reply is None:
                return
            yield reply.SerializeToString()
