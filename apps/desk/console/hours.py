from datetime import date
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.dates import WEEKDAYS as WEEKDAY_NAMES
from django.utils.translation import gettext_lazy as _

from apps.common.errors import InvalidInput
from apps.common.mail import can_send_mail
from apps.common.zones import time_zones
from apps.desk import hours
from apps.desk.models import BusinessHours
from apps.desk.schedule import WEEKDAYS, Span
from apps.tenants.access import Permission
from apps.tenants.console.forms import ConsoleForm, ListField
from apps.tenants.console.pages import Menu
from apps.tenants.console.screens import screen
from apps.tenants.console.sites import actor_of, tenant_site

_USUAL_WEEK = {day: ["09:00-17:00"] for day in WEEKDAYS[:5]}


class SpansField(ListField):
    def clean(self, value: Any) -> list[str]:
        try:
            return [str(Span.parse(span)) for span in super().clean(value)]
        except InvalidInput as error:
            raise forms.ValidationError(str(error)) from None


class HoursForm(ConsoleForm):
    time_zone = forms.ChoiceField(label=_("Time zone"), choices=lambda: [(z, z) for z in time_zones()])
    closed_dates = ListField(
        label=_("Closed dates"), help_text=_("Holidays, as year-month-day, separated by commas.")
    )

    def __init__(self, **options: Any) -> None:
        days = {
            day: SpansField(label=WEEKDAY_NAMES[number], widget=forms.TextInput({"placeholder": _("Closed")}))
            for number, day in enumerate(WEEKDAYS)
        }
        self.base_fields = self.base_fields | days  # type: ignore[misc]
        super().__init__(**options)

    def days(self) -> list[forms.BoundField]:
        return [self[day] for day in WEEKDAYS]

    def clean_closed_dates(self) -> list[date]:
        try:
            return [*map(date.fromisoformat, self.cleaned_data["closed_dates"])]
        except ValueError:
            raise forms.ValidationError(_("Write each date as year-month-day, such as 2030-12-25.")) from None


@screen(
    tenant_site, "hours/", Permission.MANAGE_TENANT, Menu(_("Settings"), 815, "schedule", _("Business hours"))
)
def business_hours(request: HttpRequest) -> HttpResponse:
    stored = BusinessHours.objects.first()
    form = HoursForm(data=request.POST or None, initial=_initial(stored))
    if "clear" in request.POST:
        hours.clear_hours(actor=actor_of(request))
        return redirect("admin:business_hours")
    if form.is_valid():
        fields = form.cleaned_data
        week = {day: fields[day] for day in WEEKDAYS}
        try:
            hours.set_hours(fields["time_zone"], week, fields["closed_dates"], actor=actor_of(request))
        except InvalidInput as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, _("The business hours were saved."))
            return redirect("admin:business_hours")
    context = {"form": form, "stored": stored, "availability": hours.availability()}
    return TemplateResponse(request, "desk/hours.html", context | {"can_send_mail": can_send_mail()})


def _initial(stored: BusinessHours | None) -> dict[str, Any]:
    if stored is None:
        return {"time_zone": timezone.get_current_timezone_name(), **_USUAL_WEEK}
    return {"time_zone": stored.time_zone, "closed_dates": [*map(str, stored.closed_dates)], **stored.week}
