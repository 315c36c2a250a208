from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from apps.operations.retention.setting import (
    DEFAULT,
    MOST_DAYS,
    fewest_days,
    set_retention,
    visible_retention,
)
from apps.operations.retention.sweeping import expired_conversations
from apps.policies.periods import Kept, default_days
from apps.tenants.access import Permission
from apps.tenants.console.forms import ConsoleForm
from apps.tenants.console.pages import Menu
from apps.tenants.console.screens import screen
from apps.tenants.console.sites import actor_of, tenant_site

_WORDING = {
    Kept.CONVERSATIONS: (
        _("Conversations"),
        _("From the last message. Their notes, memory and traces go too. One with an open handoff stays."),
    ),
    Kept.MEMORY: (_("Memory"), _("From when the customer last said it.")),
    Kept.TRACES: (_("Traces, until they are archived"), _("They then move from the console to files.")),
    Kept.ARCHIVES: (_("Traces, until they are deleted"), _("From the call, whether archived or not.")),
    Kept.RUNS: (_("Runs"), _("Actions and workflows with their results, from when they ended.")),
    Kept.DELIVERIES: (_("Webhook deliveries"), _("With what the endpoint answered.")),
    Kept.EVENTS: (_("Events"), _("They hold ids, and none of a customer's words.")),
    Kept.AUDIT_LOG: (_("Audit log"), _("At least 30 days.")),
}


class RetentionForm(ConsoleForm):
    def __init__(self, **options: Any) -> None:
        self.base_fields = {kept.value: _field(kept) for kept in Kept}  # type: ignore[misc]
        super().__init__(**options)


def _field(kept: Kept) -> forms.IntegerField:
    (label, help_text), days = _WORDING[kept], default_days(kept)
    default = _("Default: %(days)s days") % {"days": days} if days else _("Default: kept for good")
    return forms.IntegerField(
        label=label,
        help_text=help_text,
        required=False,
        min_value=fewest_days(kept),
        max_value=MOST_DAYS,
        widget=forms.NumberInput({"placeholder": default}),
    )


@screen(
    tenant_site,
    "retention/",
    Permission.MANAGE_TENANT,
    Menu(_("Settings"), 866, "auto_delete", _("Retention")),
)
def retention(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    form = RetentionForm(data=request.POST or None, initial=vars(visible_retention(actor)))
    if form.is_valid():
        set_retention({name: days or DEFAULT for name, days in form.cleaned_data.items()}, actor=actor)
        messages.success(request, _("The periods were saved."))
        return redirect("admin:retention")
    context = {"form": form, "expired": expired_conversations().count()}
    return TemplateResponse(request, "operations/retention.html", context)
