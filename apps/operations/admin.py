"""The console's page for the configuration file: download it, or preview one and then apply it."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _

from apps.common.errors import TenetError
from apps.common.tenancy import current_tenant
from apps.operations.customers import screens as _customers  # noqa: F401 - registers its screens
from apps.operations.one_file.applying import apply_file
from apps.operations.one_file.exporting import CONTENT_TYPE, export_file
from apps.operations.retention import screens as _retention  # noqa: F401 - registers its screen
from apps.tenants.access import Permission
from apps.tenants.console.forms import ConsoleForm
from apps.tenants.console.pages import Menu
from apps.tenants.console.screens import screen
from apps.tenants.console.sites import actor_of, tenant_site

MANAGE = Permission.MANAGE_TENANT


class FileForm(ConsoleForm):
    file = forms.FileField(label=_("File"), widget=forms.FileInput({"accept": ".toml"}))
    prune = forms.BooleanField(
        label=_("Remove what the file leaves out"),
        help_text=_("Only in the sections that it has. A source's documents are removed with it."),
        required=False,
    )


@screen(tenant_site, "configuration/", MANAGE, Menu(_("Settings"), 868, "settings", _("Configuration file")))
def configuration_file(request: HttpRequest) -> HttpResponse:
    confirmed = "previewed" in request.POST
    uploaded = request.method == "POST" and not confirmed
    form = FileForm(data=request.POST, files=request.FILES) if uploaded else FileForm()
    context: dict[str, Any] = {"form": form, "prune": "prune" in request.POST}
    if confirmed or form.is_valid():
        content = (
            request.POST["previewed"].encode()
            if confirmed
            else form.cleaned_data["file"].read(settings.TENET_MAX_JSON_BYTES + 1)
        )
        try:
            report = apply_file(
                content, dry_run=not confirmed, prune=context["prune"], actor=actor_of(request)
            )
        except TenetError as error:
            context["faults"] = str(error).splitlines()
        else:
            context |= {"report": report, "previewed": content.decode()}
    return TemplateResponse(request, "operations/configuration.html", context)


@screen(tenant_site, "configuration/download/", MANAGE)
def download_configuration(request: HttpRequest) -> HttpResponse:
    response = HttpResponse(
        export_file(actor=actor_of(request)), content_type=f"{CONTENT_TYPE}; charset=utf-8"
    )
    response["Content-Disposition"] = content_disposition_header(True, f"{current_tenant().slug}.toml") or ""
    return response
