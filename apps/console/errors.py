"""Error pages. They read no session and no database, either of which may be what failed."""

import sys

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from apps.common.outage import DatabaseOutage, is_outage
from apps.tenants.console.sites import console_url, platform_site


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    note = _("The address or the form could not be read. If this server's name is new, set TENET_PUBLIC_URL.")
    return _page(request, 400, _("That request is not valid"), note)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    note = _("Your role does not open this page. An admin can change your role.")
    return _page(request, 403, _("You do not have access"), note)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    note = _("Nothing was changed. Go back, reload the page and send it again. Cookies must be allowed.")
    return _page(request, 403, _("This form has expired"), note)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    note = _("It may have been deleted, or belong to a tenant that is suspended or that you are not in.")
    return _page(request, 404, _("There is no such page"), note)


def server_error(request: HttpRequest) -> HttpResponse:
    if is_outage(sys.exception()):
        return outage(request)
    note = _("Try again shortly. The operator can find the cause in Tenet's log.")
    return _page(request, 500, _("Something went wrong"), note)


def outage(request: HttpRequest) -> HttpResponse:
    note = _("Its database cannot be reached. Try again shortly.")
    page = _page(request, DatabaseOutage.status, _("Tenet is unavailable"), note)
    page["Retry-After"] = DatabaseOutage().headers["Retry-After"]
    return page


def _page(request: HttpRequest, status: int, title: str, note: str) -> HttpResponse:
    tenant = getattr(request, "tenant", None)
    links = [(_("Go to the console"), console_url(tenant) if tenant else "/admin/")]
    context = platform_site.look() | {"title": title, "note": note, "links": links}
    return HttpResponse(render_to_string("console/bare.html", context), status=status)
