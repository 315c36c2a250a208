"""The widget over plain HTTP: its script, its appearance, and its frames where sockets are blocked."""

import json
from functools import cache
from pathlib import Path
from uuid import UUID

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import cache_control
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import conditional_page, require_http_methods, require_safe

from apps.common.errors import TenetError
from apps.common.outage import DatabaseOutage
from apps.common.tenancy import enter_tenant
from apps.conversations.language import best_language
from apps.surfaces.models import Surface
from apps.surfaces.widget import admission
from apps.surfaces.widget.admission import Caller
from apps.surfaces.widget.appearance import appearance
from apps.surfaces.widget.exchange import exchange, refusal
from apps.tenants.lifecycle import find_tenant
from apps.tenants.models import Tenant

_SOURCES = Path(__file__).with_name("script")
_PARTS = ("dom", "connection", "messages", "cards", "element", "start")
# No cookie is read here, so any page may read a reply. Allowed origins are checked before there is one.
_FOR_ANY_SITE = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Content-Type",
    "Access-Control-Expose-Headers": "Retry-After",
    "Cross-Origin-Resource-Policy": "cross-origin",
}


@require_safe
@gzip_page
@conditional_page
@cache_control(public=True, max_age=300)
def script(request: HttpRequest) -> HttpResponse:
    return HttpResponse(
        _joined_script(), content_type="text/javascript; charset=utf-8", headers=_FOR_ANY_SITE
    )


@csrf_exempt
@require_http_methods(["GET", "POST", "OPTIONS"])
@cache_control(no_store=True)
def widget(request: HttpRequest, slug: str, widget_id: UUID) -> HttpResponse:
    if request.method == "OPTIONS":
        return HttpResponse(status=204, headers=_FOR_ANY_SITE)
    caller = Caller(
        request.META.get("REMOTE_ADDR", ""), request.headers.get("Origin", ""), request.get_host()
    )
    try:
        tenant = find_tenant(slug)
        with enter_tenant(tenant):
            if request.method == "POST":
                shown = exchange(widget_id, caller, request.body).frame
            else:
                shown = _appearance(tenant, widget_id, caller, request.GET.get("languages", "").split(","))
    except TenetError as error:
        return _refused(error)
    except OperationalError:
        return _refused(DatabaseOutage())
    return JsonResponse(shown, headers=_FOR_ANY_SITE)


def _refused(error: TenetError) -> HttpResponse:
    return JsonResponse(refusal(error), status=error.status, headers=_FOR_ANY_SITE | error.headers)


def _appearance(tenant: Tenant, widget_id: UUID, caller: Caller, languages: list[str]) -> dict[str, object]:
    """Every page view asks for it, so it leaves no trace of the visitor, not even a rate counter."""
    found = admission.open_widget(widget_id)
    if caller.origin:  # A browser sends none when it reads from the page's own server.
        admission.check_origin(found, caller)
        if found.embedded_at is None and not caller.is_tenet_itself:
            Surface.objects.filter(id=found.id).update(embedded_at=timezone.now())
    return appearance(
        admission.settings_of(found), tenant_name=tenant.name, language=best_language(languages)
    )


@cache
def _joined_script() -> str:
    """The parts share one scope, which the host page cannot see."""
    style = json.dumps((_SOURCES / "widget.css").read_text("utf-8"))
    parts = "\n".join((_SOURCES / f"{name}.js").read_text("utf-8") for name in _PARTS)
    return f'(() => {{\n"use strict";\nconst STYLE = {style};\n{parts}}})();\n'
