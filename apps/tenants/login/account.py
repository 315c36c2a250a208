"""A user's own account: name, password and second factor. Nobody else's can be reached from here."""

import textwrap
from contextlib import suppress
from typing import Any

import segno
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.common.cipher import SecretUnavailable
from apps.tenants import users
from apps.tenants.login import factors, forms, passwords, seeds
from apps.tenants.login.steps import address_of, ask, destination, has_just_logged_in, show
from apps.tenants.models import User

_OFFERED_SEED = "offered_seed"


def account(request: HttpRequest, user: User) -> HttpResponse:
    def save(fields: dict[str, Any]) -> HttpResponse:
        users.change_own_name(user, fields["name"])
        return _done(request, _("Your name has been saved."))

    return ask(
        request,
        forms.NameForm,
        save,
        template="account",
        initial={"name": user.name},
        title=_("Your account"),
        button=_("Save name"),
        codes_left=factors.recovery_codes_left(user),
        links=[(_("Back to the console"), destination(request))],
    )


def change_password(request: HttpRequest, user: User) -> HttpResponse:
    def save(fields: dict[str, Any]) -> HttpResponse:
        passwords.change_password(user, fields["current"], fields["password"], address=address_of(request))
        update_session_auth_hash(request, user)
        return _done(request, _("Your password has been changed, and your other sessions have ended."))

    title = _("Change password")
    return ask(request, forms.ChangePasswordForm, save, title=title, button=title, links=_cancel())


def enrol(request: HttpRequest, user: User) -> HttpResponse:
    if user.has_two_factor:
        return HttpResponseRedirect(destination(request, reverse("login:account")))
    seed = _offered_seed(request, user)
    # Otherwise whoever found an open session could pass a new rule with a phone of their own.
    needs_password = not has_just_logged_in(request)

    def turn_on(fields: dict[str, Any]) -> HttpResponse:
        if needs_password:
            passwords.confirm_password(user, fields["current"], address=address_of(request))
        codes = factors.enrol(user, seed, fields["code"])
        del request.session[_OFFERED_SEED]
        update_session_auth_hash(request, user)
        return _show_codes(request, codes)

    is_required = "next" in request.GET
    return ask(
        request,
        forms.EnrolWithPasswordForm if needs_password else forms.EnrolForm,
        turn_on,
        template="enrol",
        title=_("Set up two-factor login"),
        note=is_required and _("It is required here. Set it up to go on."),
        button=_("Turn on"),
        picture=segno.make(seeds.address_for_app(user, seed)).svg_data_uri(scale=4, light="#fff"),
        seed=" ".join(textwrap.wrap(seed, 4)),
        links=[] if is_required else _cancel(),
        offers_logout=is_required,
    )


def renew_recovery_codes(request: HttpRequest, user: User) -> HttpResponse:
    def renew(fields: dict[str, Any]) -> HttpResponse:
        codes = factors.renew_recovery_codes(user, fields["code"], address=address_of(request))
        return _show_codes(request, codes)

    title, note = _("Make new recovery codes"), _("Your old ones will stop working.")
    return ask(request, forms.CodeForm, renew, title=title, note=note, button=title, links=_cancel())


def turn_off(request: HttpRequest, user: User) -> HttpResponse:
    def remove(fields: dict[str, Any]) -> HttpResponse:
        factors.turn_off(user, fields["code"], address=address_of(request))
        update_session_auth_hash(request, user)
        return _done(request, _("Two-factor login is off."))

    return ask(
        request,
        forms.CodeForm,
        remove,
        title=_("Turn off two-factor login"),
        note=_("To move to a new phone, turn it off and set it up again."),
        button=_("Turn off"),
        links=_cancel(),
    )


def _offered_seed(request: HttpRequest, user: User) -> str:
    """It belongs to this session alone, and is encrypted there, since sessions are in the database."""
    if offered := request.session.get(_OFFERED_SEED):
        with suppress(SecretUnavailable):
            return seeds.open_seed(user, offered[0], bytes.fromhex(offered[1]))
    seed = seeds.new_seed()
    sealed = seeds.seal_seed(user, seed)
    request.session[_OFFERED_SEED] = [sealed.key_id, sealed.ciphertext.hex()]
    return seed


def _show_codes(request: HttpRequest, codes: list[str]) -> HttpResponse:
    onward = destination(request, reverse("login:account"))
    return show(request, "recovery_codes", title=_("Save your recovery codes"), codes=codes, onward=onward)


def _done(request: HttpRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect(reverse("login:account", query={"next": destination(request)}))


def _cancel() -> list[tuple[str, str]]:
    return [(_("Cancel"), reverse("login:account"))]
