"""What a tenant's pages for settings have in common."""

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.tenants.console.forms import ConsoleForm, held_scopes
from apps.tenants.models import ApiKey, Invitation, Membership, Role

GROUP = _("Settings")


class RoleForm(ConsoleForm):
    role = forms.ChoiceField(
        label=_("Role"),
        choices=Role.choices,
        initial=Role.AGENT,
        help_text=_(
            "A viewer reads. An agent also asks and works handoffs. An admin also manages the tenant."
        ),
    )
    scopes = held_scopes()


def scopes_of(holder: Membership | Invitation | ApiKey) -> object:
    return _("All") if holder.role == Role.ADMIN else ", ".join(holder.scopes) or _("Public only")
