"""The pages that need no session: logging in, a forgotten password and an invitation."""

import time
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.common.errors import NotFound
from apps.common.mail import can_send_mail
from apps.tenants import invitations
from apps.tenants.console.forms import ConsoleForm
from apps.tenants.console.sites import console_url
from apps.tenants.login import factors, forms, passwords
from apps.tenants.login.steps import address_of, ask, destination, show, start_session
from apps.tenants.models import User

_AWAITED = "awaiting_code"
_CODE_SECONDS = 600


def log_in(request: HttpRequest) -> HttpResponse:
    """A user who has a second factor is not logged in, anywhere, until they have given it."""
    if request.user.is_authenticated:
        return HttpResponseRedirect(destination(request))

    def check(fields: dict[str, Any]) -> HttpResponse:
        user = passwords.check_password(**fields, address=address_of(request))
        if not user.has_two_factor:
            start_session(request, user)
            return HttpResponseRedirect(destination(request))
        request.session.cycle_key()
        request.session[_AWAITED] = [str(user.id), user.get_session_auth_hash(), time.time() + _CODE_SECONDS]
        return redirect(reverse("login:code", query={"next": destination(request)}))

    links = [(_("Forgot your password?"), reverse("login:forgot"))]
    return ask(request, forms.LoginForm, check, title=_("Log in to Tenet"), button=_("Log in"), links=links)


def give_code(request: HttpRequest) -> HttpResponse:
    user = _awaited_user(request)
    start_again = reverse("login:log_in", query={"next": destination(request)})
    if user is None:
        return redirect(start_again)

    def check(fields: dict[str, Any]) -> HttpResponse:
        had = factors.recovery_codes_left(user)
        factors.check_code(user, fields["code"], address=address_of(request))
        del request.session[_AWAITED]
        start_session(request, user)
        if (left := factors.recovery_codes_left(user)) < had:
            warning = ngettext(
                "You have %d recovery code left. Your account page makes new ones.",
                "You have %d recovery codes left. Your account page makes new ones.",
                left,
            )
            messages.warning(request, warning % left)
        return HttpResponseRedirect(destination(request))

    return ask(
        request,
        forms.CodeForm,
        check,
        title=_("Enter your code"),
        note=_("If you have lost both the app and your recovery codes, ask an operator to reset them."),
        button=_("Verify"),
        links=[(_("Log in as someone else"), start_again)],
    )


def forgot_password(request: HttpRequest) -> HttpResponse:
    page: dict[str, Any] = {
        "title": _("Reset your password"),
        "links": [(_("Back to login"), reverse("login:log_in"))],
    }
    if not can_send_mail():
        note = _("This installation sends no email. Ask its operator for a new password.")
        return show(request, "form", note=note, **page)

    def send(fields: dict[str, Any]) -> HttpResponse:
        passwords.request_reset(fields["email"], address=address_of(request))
        note = _(
            "If that address has an account, a link is on its way. It works for an hour. "
            "If none comes, ask an operator for a new password."
        )
        return show(request, "form", title=_("Check your email"), note=note, links=page["links"])

    note = _("We will email you a link to choose a new one.")
    return ask(request, forms.EmailForm, send, note=note, button=_("Send link"), **page)


def reset_password(request: HttpRequest, user_id: UUID, token: str) -> HttpResponse:
    try:
        user = passwords.user_to_reset(user_id, token)
    except NotFound as error:
        return _dead_link(request, error, (_("Ask for a new link"), reverse("login:forgot")))

    def save(fields: dict[str, Any]) -> HttpResponse:
        passwords.finish_reset(user_id, token, fields["password"])
        messages.success(request, _("Your password has been changed. Log in with it."))
        return redirect("login:log_in")

    title, note = _("Choose a new password"), _("For %s.") % user.email
    return ask(request, forms.NewPasswordForm, save, title=title, note=note, button=_("Save password"))


def join(request: HttpRequest, token: str) -> HttpResponse:
    try:
        invitation = invitations.open_invitation(token)
    except NotFound as error:
        return _dead_link(request, error, (_("Go to the console"), reverse("admin:index")))
    page: dict[str, Any] = {
        "template": "join",
        "title": _("Join %s") % invitation.tenant.name,
        "invitation": invitation,
    }
    holder = User.objects.filter(email=invitation.email).first()

    def create_account(fields: dict[str, Any]) -> HttpResponse:
        member = invitations.accept_as_new_user(token, name=fields["name"], password=fields["password"])
        start_session(request, member.user)
        return redirect(console_url(invitation.tenant))

    if holder is None:
        return ask(request, forms.JoinForm, create_account, button=_("Create account"), **page)
    if request.user != holder:
        return show(request, **page, must_log_in=True)

    def accept(fields: dict[str, Any]) -> HttpResponse:
        invitations.accept_as(holder, token)
        return redirect(console_url(invitation.tenant))

    return ask(request, ConsoleForm, accept, button=_("Accept invitation"), **page)


def _awaited_user(request: HttpRequest) -> User | None:
    user_id, session_hash, deadline = request.session.get(_AWAITED, (None, "", 0))
    user = User.objects.filter(id__in=[user_id], is_active=True).first()
    # The hash changes with the password, so knowing an old one stops counting.
    return user if user and time.time() < deadline and user.get_session_auth_hash() == session_hash else None


def _dead_link(request: HttpRequest, error: NotFound, link: tuple[str, str]) -> HttpResponse:
    return show(request, "form", status=404, title=_("This link no longer works"), note=error, links=[link])
