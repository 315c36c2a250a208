from tenet.bootstrap import setup_django

setup_django()

from channels.routing import ProtocolTypeRouter, URLRouter  # noqa: E402
from django.core.handlers.asgi import ASGIHandler  # noqa: E402

from apps.common.rest.body_limit import BodyLimit  # noqa: E402
from apps.surfaces.widget.urls import socket_patterns  # noqa: E402

application = ProtocolTypeRouter({"http": BodyLimit(ASGIHandler()), "websocket": URLRouter(socket_patterns)})
