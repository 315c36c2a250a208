"""A console page that is not a list of one model's rows, such as the desk or the dashboard."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse

from apps.common.errors import Forbidden, NotFound
from apps.tenants.access import Permission
from apps.tenants.console.pages import Menu
from apps.tenants.console.sites import ConsoleSite, may

View = Callable[..., HttpResponseBase]


@dataclass(frozen=True)
class Screen:
    site: ConsoleSite
    route: str
    name: str
    permission: Permission
    menu: Menu | None
    view: View

    def __call__(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        if not may(request, self.permission):
            raise PermissionDenied
        request.current_app = self.site.name
        try:
            response = self.view(request, **ids)
        except NotFound:
            raise Http404 from None
        except Forbidden:
            raise PermissionDenied from None
        if isinstance(response, TemplateResponse):
            titled = {"title": self.menu.title} if self.menu else {}
            response.context_data = self.site.each_context(request) | titled | (response.context_data or {})
        return response


def screen(
    site: ConsoleSite, route: str, permission: Permission, menu: Menu | None = None
) -> Callable[[View], View]:
    """Serves the view as `admin:ITS_NAME`. A `TemplateResponse` from it gets the console's own context."""

    def register(view: View) -> View:
        site.screens.append(Screen(site, route, view.__name__, permission, menu, view))
        return view

    return register
