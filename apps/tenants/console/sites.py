"""The console's two sites: the platform's at /admin/, and each tenant's at /admin/t/SLUG/."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.conf import settings
from django.contrib.admin import ModelAdmin
from django.contrib.auth.views import redirect_to_login
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from unfold.sites import UnfoldAdminSite

from apps.common.errors import Forbidden
from apps.common.tenancy import TenantLike, tenant_id_or_none
from apps.tenants.access import Actor, Permission, authorize
from apps.tenants.login.rules import must_enrol
from apps.tenants.models import Tenant, User

TENANT_PREFIX = "/admin/t/"
_ACCOUNT_URL = "/admin/account/"
_FOLDED_FROM = 500  # In a long sidebar, groups from this place on start folded.
_LONG_SIDEBAR = 14


def console_url(tenant: TenantLike) -> str:
    return f"{TENANT_PREFIX}{tenant.slug}/"


def actor_of(request: HttpRequest) -> Actor:
    return Actor.of(request.user) if isinstance(request.user, User) else Actor("user", None, "anonymous")


def may(request: HttpRequest, permission: Permission) -> bool:
    """The gate's answer. One page asks it many times, so what it grants is kept for the request."""
    held: dict[Permission, frozenset[Permission]] = vars(request).setdefault("granted", {})
    # Every role may read knowledge, so asking for that gives all that the user holds in the tenant.
    asked = permission if permission is Permission.MANAGE_PLATFORM else Permission.READ_KNOWLEDGE
    if asked not in held:
        try:
            held[asked] = authorize(actor_of(request), asked).permissions
        except Forbidden:
            held[asked] = frozenset()
    return permission in held[asked]


def tenants_of(request: HttpRequest) -> QuerySet[Tenant]:
    return Tenant.objects.filter(memberships__user__in=[actor_of(request).id], suspended=False)


class ConsoleSite(UnfoldAdminSite):  # type: ignore[misc]
    index_template = "console/overview.html"
    entry_permission: Permission

    def __init__(self) -> None:
        super().__init__("admin")
        self.disable_action("delete_selected")
        self.screens: list[Any] = []

    def get_urls(self) -> list[Any]:
        own = [path(each.route, self.admin_view(partial(each)), name=each.name) for each in self.screens]
        return own + list(super().get_urls())

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Callable[..., Any]:
        guarded = super().admin_view(view, cacheable)

        @wraps(guarded)
        def enrol_first(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            if isinstance(request.user, User) and self.awaits_enrolment(request, request.user):
                return redirect_to_login(request.get_full_path(), f"{_ACCOUNT_URL}two-factor/")
            return guarded(request, *args, **kwargs)

        return enrol_first

    def awaits_enrolment(self, request: HttpRequest, user: User) -> bool:
        """The gate does the refusing. This shows the way on."""
        return not may(request, self.entry_permission) and must_enrol(user)

    # Django's own two views know of no second factor and no throttle.
    def login(self, request: HttpRequest, extra_context: object = None) -> HttpResponse:
        return redirect_to_login(request.GET.get("next", settings.LOGIN_REDIRECT_URL))

    def password_change(self, request: HttpRequest, extra_context: object = None) -> HttpResponse:
        return redirect(f"{_ACCOUNT_URL}password/")

    def look(self) -> dict[str, Any]:
        """What Unfold needs to draw a page that has no sidebar."""
        return {
            "colors": self._get_colors("COLORS", None),
            "site_favicons": self._get_favicons("SITE_FAVICONS", None),
            "styles": self._get_list("STYLES", None),
            "scripts": self._get_list("SCRIPTS", None),
        }

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context: dict[str, Any] = super().each_context(request)
        context["site_url"] = None
        if request.user.is_authenticated:
            # Not through Unfold's settings, which would try to import a tenant's name.
            here = tenant_id_or_none()
            links = [
                {"title": tenant.name, "link": console_url(tenant), "current": tenant.id == here}
                for tenant in tenants_of(request)
            ]
            if may(request, Permission.MANAGE_PLATFORM):
                links.insert(0, {"title": _("Platform"), "link": "/admin/", "current": here is None})
            context["site_dropdown"] = links
        return context

    def get_sidebar_list(self, request: HttpRequest) -> list[dict[str, Any]]:
        index = reverse("admin:index")
        groups = {"": [_link(_("Overview"), index, "home", active=request.path == index)]}
        pages = [page for page in self._registry.values() if page.has_view_permission(request)]
        entries = [(page.menu, page.opts.verbose_name_plural, _list_url(page)) for page in pages if page.menu]
        entries += [
            (each.menu, "", reverse(f"admin:{each.name}"))
            for each in self.screens
            if each.menu and may(request, each.permission)
        ]
        unfolded = set()
        for menu, name, url in sorted(entries, key=lambda entry: entry[0].order):
            item = _link(capfirst(menu.title or name), url, menu.icon, active=request.path.startswith(url))
            groups.setdefault(str(menu.group), []).append(item)
            if item["active"] or menu.order < _FOLDED_FROM or len(entries) <= _LONG_SIDEBAR:
                unfolded.add(str(menu.group))
        return [
            {"title": title, "items": items, "open": title in unfolded} for title, items in groups.items()
        ]

    def app_index(self, request: HttpRequest, app_label: str, extra_context: object = None) -> HttpResponse:
        return redirect("admin:index")


class PlatformSite(ConsoleSite):
    entry_permission = Permission.MANAGE_PLATFORM  # Other users get only the list of their tenants.

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        own = list(tenants_of(request)[:2])
        if len(own) == 1 and not may(request, Permission.MANAGE_PLATFORM):
            return redirect(console_url(own[0]))
        response: HttpResponse = super().index(request, extra_context)
        return response


class TenantSite(ConsoleSite):
    entry_permission = Permission.READ_KNOWLEDGE  # Every role has it, and nobody without one.

    def has_permission(self, request: HttpRequest) -> bool:
        return may(request, self.entry_permission)

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return super().each_context(request) | {"site_subheader": vars(request)["tenant"].name}


def _list_url(page: ModelAdmin[Any]) -> str:
    return reverse(f"admin:{page.opts.app_label}_{page.opts.model_name}_changelist")


def _link(title: object, url: str, icon: str, *, active: bool) -> dict[str, Any]:
    return {"title": title, "link": url, "icon": icon, "active": active}


platform_site = PlatformSite()
tenant_site = TenantSite()
