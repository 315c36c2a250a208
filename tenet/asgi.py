from typing import Any

from tenet.bootstrap import setup_django

setup_django()

from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from django.core.handlers.asgi import ASGIHandler  # noqa: E402

from apps.common.rest.body_limit import BodyLimit, Receive, Send  # noqa: E402
from apps.common.sockets import ClosingInAnOutage  # noqa: E402
from apps.desk import socket as desk  # noqa: E402
from apps.surfaces.mcp import endpoint as mcp  # noqa: E402
from apps.surfaces.widget import urls as widget  # noqa: E402
from apps.tenants.api.gate import API_PREFIXES  # noqa: E402
from tenet.api_handler import ApiHandler  # noqa: E402
from tenet.large_bodies import KnownSenders  # noqa: E402
from tenet.tracing import Traced  # noqa: E402

_django, _api = KnownSenders(ASGIHandler()), KnownSenders(ApiHandler())


async def _http(scope: dict[str, Any], receive: Receive, send: Send) -> None:
    if scope["path"] in mcp.PATHS:
        await mcp.application(scope, receive, send)
    else:
        await (_api if scope["path"].startswith(API_PREFIXES) else _django)(scope, receive, send)


sockets = URLRouter([*desk.socket_patterns, *widget.socket_patterns])  # The last one refuses all others.
application = ProtocolTypeRouter({"http": Traced(BodyLimit(_http)), "websocket": ClosingInAnOutage(sockets)})
