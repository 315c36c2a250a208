from pathlib import Path
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import path, re_path
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from apps.surfaces.widget.socket import WidgetSocket

_SCRIPT = Path(__file__).with_name("widget.js")


@require_safe
@gzip_page
@cache_control(public=True, max_age=300)
def script(request: HttpRequest) -> HttpResponse:
    headers = {"Cross-Origin-Resource-Policy": "cross-origin", "Access-Control-Allow-Origin": "*"}
    return HttpResponse(_SCRIPT.read_bytes(), content_type="text/javascript; charset=utf-8", headers=headers)


async def _refuse_socket(scope: Any, receive: Any, send: Any) -> None:
    await send({"type": "websocket.close"})


urlpatterns = [path("widget.js", script)]

socket_patterns: list[Any] = [
    path("ws/widget/<slug:slug>/<uuid:widget_id>", WidgetSocket.as_asgi()),  # type: ignore[arg-type]
    re_path("", _refuse_socket),  # type: ignore[arg-type]
]
