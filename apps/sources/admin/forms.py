from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from apps.sources.readers import SUFFIXES
from apps.tenants.console.forms import ConsoleForm, ListField, LongText


class ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True
    template_name = "sources/files_input.html"

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        return super().get_context(name, value, attrs) | {"limit": settings.TENET_MAX_UPLOAD_BYTES}


class FilesField(forms.FileField):
    widget = ManyFilesInput(attrs={"accept": ",".join(SUFFIXES)})

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file) for file in data or [None]]


class ScopesForm(ConsoleForm):
    scopes = ListField(label=_("Scopes"), help_text=_("Separated by commas. With none, everyone can see it."))


class UploadForm(ScopesForm):
    uploads = FilesField(
        label=_("Files"),
        allow_empty_file=True,
        help_text=_(
            "PDF, Word, PowerPoint, Excel, CSV, HTML, Markdown, text, JSON, or a ZIP archive of these. "
            "A file replaces an earlier one of its name."
        ),
    )
    folder = forms.CharField(widget=forms.HiddenInput, required=False, max_length=300)
    field_order = ["uploads"]


class AccessForm(ScopesForm):
    url = forms.CharField(label=_("Link"), required=False, help_text=_("Where a citation of it leads."))
    field_order = ["url"]


class TextForm(AccessForm):
    title = forms.CharField(label=_("Title"))
    text = LongText(
        label=_("Text"), help_text=_("Plain text or Markdown."), widget=forms.Textarea({"rows": 18})
    )
    field_order = ["title", "text", "url"]


class SearchForm(ConsoleForm):
    query = forms.CharField(label=_("Question"), widget=forms.TextInput({"autofocus": True}))
    scopes = ListField(label=_("Scopes"), help_text=_("Those of the customer who asks. With none, public."))


class AnswerForm(ScopesForm):
    question = forms.CharField(label=_("Question"), help_text=_("As a customer would ask it."))
    answer = LongText(
        label=_("Answer"),
        help_text=_("It is sent whole, in these words."),
        widget=forms.Textarea({"rows": 8}),
    )
    field_order = ["question", "answer"]


class LinkForm(ScopesForm):
    url = forms.CharField(label=_("Address"))
    label = forms.CharField(label=_("What it is for"), help_text=_("For example: Track an order."))
    field_order = ["url", "label"]
