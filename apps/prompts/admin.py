from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from apps.common.errors import NotFound
from apps.prompts import changes
from apps.prompts.content import Content
from apps.prompts.differences import compare
from apps.prompts.forms import (
    DescriptionForm,
    LabelForm,
    LabelNumberForm,
    NewPromptForm,
    NumberForm,
    OverrideForm,
    VersionForm,
    starting_from,
)
from apps.prompts.models import Prompt, PromptVersion
from apps.prompts.shared import shared_prompts
from apps.tenants.access import Actor, Permission
from apps.tenants.console.badges import badge
from apps.tenants.console.operations import operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import platform_site, tenant_site

PART_TITLES = {
    "system": _("System text"),
    "template": _("Template"),
    "variables": _("Variables"),
    "output_schema": _("Output schema"),
    "tools": _("Tools"),
}
_UNPUBLISHED = _("Calls by name use it only once you publish it.")


def _beside_its_subject(row: object) -> bool:
    """Such a button is in the page's own template, and not in the row at the top."""
    return False


version_links: list[Callable[[HttpRequest, PromptVersion], tuple[object, str] | None]] = []
"""Higher apps' buttons for a version, each as its label and address."""


class PromptPage(Page):
    menu = Menu(_("Models"), 530, "chat_paste_go")
    empty = _("Write a prompt for your own software to call, or override one of the platform’s.")
    list_display = ["name", "state", "description", "updated_at"]
    search_fields = ["name", "description"]
    fieldsets = [(None, {"fields": ["state", "description"]})]
    change_form_outer_after_template = "prompts/versions.html"

    @property
    def media(self) -> forms.Media:
        inherited: forms.Media = super().media
        return inherited + forms.Media(css={"all": ["prompts/prompts.css"]})

    def rows(self, actor: Actor) -> QuerySet[Prompt]:
        return changes.visible_prompts(actor)

    def get_object(self, request: HttpRequest, object_id: str, from_field: object = None) -> Any:
        """With the version that the address names, or the newest, for the page and its forms."""
        prompt = super().get_object(request, object_id)
        prompt.shown = _asked_version(request, "version", prompt) or prompt.versions.first()
        return prompt

    def initial_for(self, row: Model) -> dict[str, Any]:
        return starting_from(vars(row)["shown"])

    def details(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        shown: PromptVersion = row.shown
        usual = row.published if row.published not in (None, shown.number) else shown.number - 1
        against = _asked_version(request, "against", row) or row.versions.filter(number=usual).first()
        versions = row.versions.defer("system", "template", "schema_text")
        return {
            "versions": [(version, sorted(row.labels_of(version))) for version in versions],
            "version": shown,
            "parts": _titled(shown.parts),
            "against": against,
            "differences": _titled(compare(against.parts, shown.parts)) if against else [],
            "links": {
                name: f"{self._url(f'do_{name}', row)}?version={shown.number}"
                for name in ("add_version", "publish", "label", "retire_version")
            },
            "other_links": [link for offer in version_links if (link := offer(request, shown))],
            "shared": shared_prompts().get(row.name),
        }

    @badge(_("state"), {"published": "success", "unpublished": "warning"})
    def state(self, prompt: Prompt) -> tuple[str, object]:
        if prompt.published:
            return "published", _("Version %s published") % prompt.published
        return ("retired", _("Retired")) if prompt.retired_at else ("unpublished", _("Not published"))

    @operation(_("Add prompt"), NewPromptForm, on_row=False, note=_UNPUBLISHED)
    def create(self, actor: Actor, name: str, description: str, note: str, **content: Any) -> Prompt:
        return changes.create_prompt(
            name, Content(**content), description=description, note=note, actor=actor
        )

    @operation(_("Add version"), VersionForm, note=_UNPUBLISHED)
    def add_version(self, actor: Actor, prompt: Prompt, note: str, **content: Any) -> Prompt:
        return changes.add_version(prompt, Content(**content), note=note, actor=actor).prompt

    @operation(_("Publish"), NumberForm, note=_("The next call uses it."), offered=_beside_its_subject)
    def publish(self, actor: Actor, prompt: Prompt, number: int) -> Prompt:
        return changes.publish(prompt, number, actor=actor)

    @operation(
        _("Roll back"),
        note=_("The next call uses the version that was published before this one."),
        offered=lambda prompt: prompt.rollback_target,
    )
    def roll_back(self, actor: Actor, prompt: Prompt) -> Prompt:
        return changes.roll_back(prompt, actor=actor)

    @operation(
        _("Set label"),
        LabelNumberForm,
        note=_("A label that is on another version moves to this one."),
        offered=_beside_its_subject,
    )
    def label(self, actor: Actor, prompt: Prompt, label: str, number: int) -> Prompt:
        return changes.set_label(prompt, label, number, actor=actor)

    @operation(_("Remove label"), LabelForm, offered=lambda prompt: prompt.labels)
    def remove_label(self, actor: Actor, prompt: Prompt, label: str) -> Prompt:
        return changes.remove_label(prompt, label, actor=actor)

    @operation(
        _("Edit description"), DescriptionForm, offered=lambda prompt: not changes.is_tenets_own(prompt)
    )
    def edit(self, actor: Actor, prompt: Prompt, description: str) -> Prompt:
        return changes.describe_prompt(prompt, description, actor=actor)

    @operation(
        _("Retire version"),
        NumberForm,
        dangerous=True,
        note=_("No call can use it again, and it loses its labels. Its text stays readable."),
        offered=_beside_its_subject,
    )
    def retire_version(self, actor: Actor, prompt: Prompt, number: int) -> Prompt:
        return changes.retire_version(prompt, number, actor=actor)

    @operation(
        _("Retire prompt"),
        dangerous=True,
        note=_(
            "Calls stop using it, and an override gives way to the platform's. Publishing brings it back."
        ),
        offered=lambda prompt: not (prompt.retired_at or changes.is_tenets_own(prompt)),
    )
    def retire(self, actor: Actor, prompt: Prompt) -> Prompt:
        return changes.retire_prompt(prompt, actor=actor)


@admin.register(Prompt, site=platform_site)
class PlatformPromptPage(PromptPage):
    permission = Permission.MANAGE_PLATFORM


@admin.register(Prompt, site=tenant_site)
class TenantPromptPage(PromptPage):
    permission = Permission.MANAGE_TENANT
    list_after_template = "prompts/shared.html"

    def changelist_view(self, request: HttpRequest, extra_context: object = None) -> HttpResponse:
        response = super().changelist_view(request, extra_context)
        if isinstance(response, TemplateResponse) and response.context_data:
            response.context_data["shared_prompts"] = [
                (
                    shared,
                    _titled(shared.published.parts),
                    f"{self._url('do_override')}?{urlencode({'name': name})}",
                )
                for name, shared in shared_prompts().items()
            ]
        return response

    @operation(
        _("Override"),
        OverrideForm,
        on_row=False,
        note=_("This becomes your own prompt. The platform's stays in use until you publish it."),
        offered=_beside_its_subject,
    )
    def override(self, actor: Actor, name: str, note: str, **content: Any) -> Prompt:
        if earlier := self.rows(actor).filter(name=name).first():
            return changes.add_version(earlier, Content(**content), note=note, actor=actor).prompt
        description = shared.prompt.description if (shared := shared_prompts().get(name)) else ""
        return changes.create_prompt(
            name, Content(**content), description=description, note=note, actor=actor
        )


def _asked_version(request: HttpRequest, parameter: str, prompt: Prompt) -> PromptVersion | None:
    try:
        return changes.find_version(prompt, request.GET[parameter]) if request.GET.get(parameter) else None
    except NotFound:
        raise Http404 from None


def _titled(parts: dict[str, Any]) -> list[tuple[object, Any]]:
    return [(PART_TITLES[part], value) for part, value in parts.items() if value]
