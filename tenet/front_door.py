"""What is settled before a request's host is checked: probes, and browsers that came over plain HTTP.

Whether a request is secure is for uvicorn to say. It believes X-Forwarded-Proto and X-Forwarded-For only
from the addresses in FORWARDED_ALLOW_IPS, whereas Django's SECURE_PROXY_SSL_HEADER would believe anyone.
"""

from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from apps.tenants.api.gate import API_PREFIXES
from tenet import views

# A load balancer or a kubelet asks for these under the machine's own address.
_PROBES = {"/healthz": views.healthz, "/readyz": views.readyz}


@dataclass
class FrontDoorMiddleware:
    get_response: Callable[[HttpRequest], HttpResponse]

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if probe := _PROBES.get(request.path_info):
            return probe(request)
        if settings.TENET_PUBLIC_URL.startswith("https:") and _is_a_plain_visit(request):
            return HttpResponseRedirect(settings.TENET_PUBLIC_URL + request.get_full_path())
        return self.get_response(request)


def _is_a_plain_visit(request: HttpRequest) -> bool:
    """Only when that is certain. Behind a proxy that does not say, a redirect would never end."""
    return (
        request.headers.get("X-Forwarded-Proto") == "http"
        # Browsers send this over HTTPS only, so the word above came from the inner one of two proxies.
        and "Sec-Fetch-Mode" not in request.headers
        # A program has sent its key or its body by now, and a redirect would not take that back.
        and request.method in ("GET", "HEAD")
        and not request.path_info.startswith(API_PREFIXES)
    )
