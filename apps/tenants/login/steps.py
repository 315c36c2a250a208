"""What the pages outside the console's shell share."""

import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.http import url_has_allowed_host_and_scheme

from apps.common.errors import RateLimited, TenetError
from apps.common.rates import subscriber_at
from apps.tenants.console.sites import platform_site
from apps.tenants.models import User

_LOGGED_IN_AT = "logged_in_at"
_FRESH_SECONDS = 600


def show(
    request: HttpRequest,
    template: str,
    *,
    status: int = 200,
    headers: dict[str, str] | None = None,
    **context: Any,
) -> HttpResponse:
    context = platform_site.look() | context
    return TemplateResponse(request, f"login/{template}.html", context, status=status, headers=headers)


def ask(
    request: HttpRequest,
    form_class: type[Form],
    then: Callable[[dict[str, Any]], HttpResponse],
    *,
    template: str = "form",
    initial: dict[str, Any] | None = None,
    **context: Any,
) -> HttpResponse:
    """Shows a form until `then` takes its fields without raising."""
    form = form_class(data=request.POST if request.method == "POST" else None, initial=initial)
    status, headers = 200, {}
    if form.is_valid():
        try:
            return then(form.cleaned_data)
        except TenetError as error:
            form.add_error(None, str(error))
            if isinstance(error, RateLimited):
                status, headers = error.status, error.headers
    return show(request, template, status=status, headers=headers, form=form, **context)


def start_session(request: HttpRequest, user: User) -> None:
    auth.login(request, user)
    request.session[_LOGGED_IN_AT] = time.time()


def has_just_logged_in(request: HttpRequest) -> bool:
    return bool(time.time() - request.session.get(_LOGGED_IN_AT, 0) < _FRESH_SECONDS)


def destination(request: HttpRequest, default: str = "") -> str:
    wanted = request.GET.get("next", "")
    is_here = (
        wanted.startswith("/") and wanted.isprintable() and url_has_allowed_host_and_scheme(wanted, None)
    )
    return wanted if is_here else default or settings.LOGIN_REDIRECT_URL


def address_of(request: HttpRequest) -> str:
    return subscriber_at(str(request.META.get("REMOTE_ADDR", "")))
