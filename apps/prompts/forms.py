from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.prompts.built_in import DECLARED
from apps.prompts.models import PromptVersion
from apps.prompts.shared import shared_prompts
from apps.tenants.console.forms import ConsoleForm, JsonText, ListField, LongText, text_box


class VersionForm(ConsoleForm):
    system = LongText(label=_("System text"), required=False, strip=False, widget=text_box(12))
    template = LongText(
        label=_("Template"),
        required=False,
        strip=False,
        widget=text_box(5),
        help_text=_("The user's message."),
    )
    variables = ListField(
        label=_("Variables"), help_text=_("Separated by commas. Each stands in the text as {{name}}.")
    )
    output_schema = JsonText(
        label=_("Output schema"),
        required=False,
        rows=5,
        help_text=_("A JSON Schema that the reply must satisfy. Optional."),
    )
    tools = ListField(
        label=_("Tools"), help_text=_("The tools that the model may name, separated by commas.")
    )
    note = forms.CharField(label=_("Note"), required=False, help_text=_("What changed, and why."))

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if declared := DECLARED.get(self.initial.get("name", "")):
            for fixed_by_code in ("template", "output_schema", *(() if declared.takes_tools else ("tools",))):
                del self.fields[fixed_by_code]
            supplied = ", ".join(declared.variables) or _("none")
            self.fields["variables"].help_text = _("Those that the text uses. Tenet supplies: %s.") % supplied


class DescriptionForm(ConsoleForm):
    description = forms.CharField(label=_("Description"), required=False)


class NewPromptForm(VersionForm, DescriptionForm):
    name = forms.CharField(
        label=_("Name"),
        help_text=_("Lower-case letters, digits, dots, hyphens and underscores. It cannot change."),
    )
    field_order = ["name", "description"]


class OverrideForm(VersionForm):
    name = forms.CharField(label=_("Platform prompt"), disabled=True)
    field_order = ["name"]

    def __init__(self, *, initial: dict[str, Any], **options: Any) -> None:
        shared = shared_prompts().get(initial.get("name", ""))
        super().__init__(initial=starting_from(shared.published) if shared else {}, **options)


class NumberForm(ConsoleForm):
    number = forms.IntegerField(label=_("Version"))


class LabelForm(ConsoleForm):
    label = forms.CharField(label=_("Label"), help_text=_("Such as staging."))


class LabelNumberForm(LabelForm, NumberForm):
    pass


def starting_from(version: PromptVersion) -> dict[str, Any]:
    return {
        **version.parts,
        "name": version.prompt.name,
        "description": version.prompt.description,
        "number": version.number,
    }
