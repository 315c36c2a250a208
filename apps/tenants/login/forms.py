from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.tenants.console.forms import ConsoleForm


def _password(label: Any, autocomplete: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(label=label, strip=False, max_length=1024, widget=widget, **options)


def _name() -> forms.CharField:
    return forms.CharField(
        label=_("Your name"),
        required=False,
        max_length=200,
        help_text=_("Customers see it above your replies."),
        widget=forms.TextInput({"autocomplete": "name"}),
    )


class EmailForm(ConsoleForm):
    email = forms.CharField(
        label=_("Email"),
        max_length=254,
        widget=forms.TextInput(
            {"autocomplete": "username", "inputmode": "email", "autocapitalize": "none", "autofocus": True}
        ),
    )


class LoginForm(EmailForm):
    password = _password(_("Password"), "current-password")


class CodeForm(ConsoleForm):
    code = forms.CharField(
        label=_("Code"),
        max_length=100,
        help_text=_("The six digits from your authenticator app, or one of your recovery codes."),
        widget=forms.TextInput(
            {"autocomplete": "one-time-code", "autocapitalize": "none", "autofocus": True}
        ),
    )


class EnrolForm(ConsoleForm):
    code = forms.CharField(
        label=_("Code from the app"),
        max_length=100,
        widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"}),
    )


class EnrolWithPasswordForm(EnrolForm):
    current = _password(_("Current password"), "current-password")


class NewPasswordForm(ConsoleForm):
    password = _password(_("New password"), "new-password", help_text=_("At least 12 characters."))
    again = _password(_("New password again"), "new-password")

    def clean_again(self) -> str:
        again: str = self.cleaned_data["again"]
        if again != self.cleaned_data.get("password", again):
            raise forms.ValidationError(_("The two passwords differ."))
        return again


class ChangePasswordForm(NewPasswordForm):
    current = _password(_("Current password"), "current-password")
    field_order = ["current"]


class JoinForm(NewPasswordForm):
    name = _name()
    field_order = ["name"]


class NameForm(ConsoleForm):
    name = _name()
