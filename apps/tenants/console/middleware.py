from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import get_script_prefix, set_script_prefix
from django.utils import timezone

from apps.common.errors import NotFound
from apps.common.lookup import find
from apps.common.tenancy import enter_tenant
from apps.common.zones import time_zones
from apps.tenants.console.sites import TENANT_PREFIX, console_url, tenants_of


@dataclass
class TenantConsoleMiddleware:
    """Serves /admin/t/SLUG/ inside that tenant.

    The slug becomes the script prefix, so one URL table, and one cache of it, serves every tenant.
    """

    get_response: Callable[[HttpRequest], HttpResponse]

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(TENANT_PREFIX):
            return self.get_response(request)
        if not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        slug, _, rest = request.path_info.removeprefix(TENANT_PREFIX).partition("/")
        try:
            tenant = find(tenants_of(request), slug, field="slug")
        except NotFound:
            raise Http404 from None
        vars(request).update(tenant=tenant, urlconf=settings.TENANT_CONSOLE_URLCONF, path_info=f"/{rest}")
        outer_prefix = get_script_prefix()
        set_script_prefix(console_url(tenant))
        try:
            with enter_tenant(tenant):
                return self.get_response(request)
        finally:
            set_script_prefix(outer_prefix)


@dataclass
class LocalTimeMiddleware:
    """Shows the console's times in the zone that its script found in the browser."""

    get_response: Callable[[HttpRequest], HttpResponse]

    def __call__(self, request: HttpRequest) -> HttpResponse:
        zone = request.COOKIES.get("tenet_zone", "")
        with timezone.override(zone if zone and zone in time_zones() else None):
            return self.get_response(request)
