"""How gRPC reaches the gate: the key selects the tenant, and errors become status codes."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import grpc

from apps.common.errors import TenetError
from apps.common.telemetry import names
from apps.common.telemetry.spans import entrance
from apps.surfaces import calls
from apps.tenants.access import Actor, Permission

CODES = {
    400: grpc.StatusCode.INVALID_ARGUMENT,
    401: grpc.StatusCode.UNAUTHENTICATED,
    403: grpc.StatusCode.PERMISSION_DENIED,
    404: grpc.StatusCode.NOT_FOUND,
    409: grpc.StatusCode.FAILED_PRECONDITION,
    413: grpc.StatusCode.INVALID_ARGUMENT,
    422: grpc.StatusCode.INVALID_ARGUMENT,
    429: grpc.StatusCode.RESOURCE_EXHAUSTED,
    500: grpc.StatusCode.INTERNAL,
    502: grpc.StatusCode.UNAVAILABLE,
    503: grpc.StatusCode.UNAVAILABLE,
}
"""By the status that REST gives the same error."""


@contextmanager
def answering(method: str, context: grpc.ServicerContext) -> Iterator[None]:
    """One call, in the caller's trace. Whatever the block raises ends it."""
    about = {names.RPC_SYSTEM: "grpc", names.RPC_METHOD: method}
    try:
        with entrance(method, about, parent=_metadata(context, "traceparent")):
            yield
    except TenetError as error:
        context.abort(CODES.get(error.status, grpc.StatusCode.UNKNOWN), str(error))


def admitted(context: grpc.ServicerContext, permission: Permission) -> AbstractContextManager[Actor]:
    """Runs the block in the key's tenant."""
    return calls.admitted(_metadata(context, "authorization"), permission)


def _metadata(context: grpc.ServicerContext, name: str) -> str:
    return str(dict(context.invocation_metadata()).get(name, ""))
