from collections.abc import Callable

from django import forms
from django.http import HttpRequest, HttpResponseBadRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from apps.common.errors import InvalidInput
from apps.outcomes import exports
from apps.outcomes.figures import figures_for
from apps.outcomes.panels import Panels
from apps.outcomes.periods import MAX_DAYS, USUAL_DAYS, Period
from apps.tenants.access import Permission
from apps.tenants.console.pages import Menu
from apps.tenants.console.screens import screen
from apps.tenants.console.sites import actor_of, tenant_site

READ = Permission.READ_CONVERSATIONS
_PRESETS = {1: _("Today"), 7: _("7 days"), 30: _("30 days"), 90: _("90 days"), 365: _("Year")}


class PeriodForm(forms.Form):
    since = forms.DateField(required=False)
    until = forms.DateField(required=False)
    days = forms.IntegerField(required=False, min_value=1, max_value=MAX_DAYS)


@screen(tenant_site, "dashboard/", READ, Menu(_("Support"), 90, "monitoring", _("Dashboard")))
def dashboard(request: HttpRequest) -> HttpResponseBase:
    try:
        period, problem = _period(request), ""
    except InvalidInput as error:
        period, problem = Period.of(), str(error)
    figures = figures_for(period, actor=actor_of(request))
    context = {
        "period": period,
        "problem": problem,
        "presets": [(days, label, period == Period.of(days=days)) for days, label in _PRESETS.items()],
        "figures": figures,
        "panels": Panels(figures),
    }
    return TemplateResponse(request, "outcomes/dashboard.html", context)


@screen(tenant_site, "dashboard/figures.csv", READ)
def export_figures(request: HttpRequest) -> HttpResponseBase:
    return _export(request, exports.export_figures)


@screen(tenant_site, "dashboard/conversations.csv", READ)
def export_conversations(request: HttpRequest) -> HttpResponseBase:
    return _export(request, exports.export_conversations)


def _export(request: HttpRequest, export: Callable[..., HttpResponseBase]) -> HttpResponseBase:
    try:
        return export(_period(request), actor=actor_of(request))
    except InvalidInput as error:
        return HttpResponseBadRequest(str(error), content_type="text/plain; charset=utf-8")


def _period(request: HttpRequest) -> Period:
    form = PeriodForm(request.GET)
    if not form.is_valid():
        raise InvalidInput(" ".join(str(error) for errors in form.errors.values() for error in errors))
    asked = form.cleaned_data
    return Period.of(asked["since"], asked["until"], days=asked["days"] or USUAL_DAYS)
