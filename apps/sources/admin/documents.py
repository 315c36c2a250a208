from typing import Any

from django import forms
from django.contrib import admin
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from apps.common.errors import Conflict, InvalidInput
from apps.sources import documents
from apps.sources.models import Document
from apps.sources.readers import SUFFIXES
from apps.tenants.access import Actor, Permission
from apps.tenants.console.forms import ConsoleForm, ListField, LongText
from apps.tenants.console.operations import operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import tenant_site

CHANGE = Permission.CHANGE_KNOWLEDGE
_PREVIEW_CHARACTERS = 50_000


class ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True
    template_name = "console/files_input.html"


class FilesField(forms.FileField):
    widget = ManyFilesInput(attrs={"accept": ",".join(SUFFIXES), "class": "tenet-files"})

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file) for file in data or [None]]


class ScopesForm(ConsoleForm):
    scopes = ListField(label=_("Scopes"), help_text=_("Separated by commas. With none, everyone can see it."))


class UploadForm(ScopesForm):
    uploads = FilesField(
        label=_("Files"),
        help_text=_("Text, Markdown, HTML or PDF. A file replaces an earlier one of its name."),
    )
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


@admin.register(Document, site=tenant_site)
class DocumentPage(Page):
    permission = Permission.READ_KNOWLEDGE
    menu = Menu(_("Knowledge"), 210, "description")
    list_display = ["name", "state", "scopes", "error", "updated_at"]
    list_filter = ["status"]
    search_fields = ["title", "external_id"]
    change_form_outer_after_template = "console/document_text.html"

    def rows(self, actor: Actor) -> QuerySet[Document]:
        return documents.visible_documents(actor).defer("text")

    def get_fields(self, request: HttpRequest, obj: Document) -> list[str]:
        optional = [name for name in ("error", "url", "scopes", "file_name") if getattr(obj, name)]
        return ["title", "status", *optional, "external_id", "updated_at"]

    def details(self, request: HttpRequest, row: Document) -> dict[str, Any]:
        return {"preview": Truncator(row.text[: _PREVIEW_CHARACTERS + 1]).chars(_PREVIEW_CHARACTERS)}

    def initial_for(self, row: Any) -> dict[str, Any]:
        return {**vars(row), "text": row.text}

    @admin.display(description=_("title"), ordering="title")
    def name(self, document: Document) -> str:
        return str(document)

    @display(description=_("status"), label={"ready": "success", "pending": "warning", "failed": "danger"})  # type: ignore[untyped-decorator]
    def state(self, document: Document) -> tuple[str, str]:
        return document.status, document.get_status_display()

    @operation(_("Upload files"), UploadForm, on_row=False, permission=CHANGE)
    def upload(self, actor: Actor, uploads: "list[UploadedFile[Any]]", scopes: list[str]) -> None:
        names = [documents.check_file(file) for file in uploads]
        if len(set(names)) < len(names):
            raise InvalidInput("Two of the files have the same name, so one would replace the other.")
        for file in uploads:
            documents.put_file(file, scopes=scopes, actor=actor)

    @operation(_("Write a document"), TextForm, on_row=False, permission=CHANGE)
    def write(self, actor: Actor, title: str, **fields: Any) -> Document:
        if Document.objects.filter(external_id=title).exists():
            raise Conflict("There is already a document with this title. Edit it, or choose another title.")
        return documents.put_text(title, title, **fields, actor=actor)

    @operation(_("Edit"), TextForm, permission=CHANGE, offered=lambda document: not document.original)
    def edit(self, actor: Actor, document: Document, **fields: Any) -> Document:
        return documents.put_text(document.external_id, **fields, actor=actor)

    @operation(
        _("Link and scopes"), AccessForm, permission=CHANGE, offered=lambda document: document.original
    )
    def access(self, actor: Actor, document: Document, **fields: Any) -> Document:
        documents.change_document(document, **fields, actor=actor)
        return document

    @operation(_("Delete"), permission=CHANGE, dangerous=True, note=_("The agent stops using it at once."))
    def delete(self, actor: Actor, document: Document) -> None:
        documents.delete_document(document, actor=actor)
