from typing import Any

from django.urls import path, re_path

from apps.surfaces.widget import views
from apps.surfaces.widget.socket import WidgetSocket


async def _refuse_socket(scope: Any, receive: Any, send: Any) -> None:
    await send({"type": "websocket.close"})


urlpatterns = [path("widget.js", views.script), path("widget/<slug:slug>/<uuid:widget_id>", views.widget)]

socket_patterns: list[Any] = [
    path("ws/widget/<slug:slug>/<uuid:widget_id>", WidgetSocket.as_asgi()),  # type: ignore[arg-type]
    re_path("", _refuse_socket),  # type: ignore[arg-type]
]
