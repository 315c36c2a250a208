from bisect import bisect_right
from typing import Any

from django.contrib import admin
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from apps.common.errors import Conflict
from apps.jobs.models import Queue
from apps.jobs.presence import has_worker
from apps.sources import documents
from apps.sources.admin.forms import AccessForm, SearchForm, TextForm, UploadForm
from apps.sources.approved import is_approved
from apps.sources.batches import put_files
from apps.sources.models import Document
from apps.sources.search import search
from apps.tenants.access import Actor, Permission
from apps.tenants.console.badges import badge
from apps.tenants.console.operations import Findings, operation
from apps.tenants.console.pages import Menu, Page
from apps.tenants.console.sites import actor_of, tenant_site

CHANGE = Permission.CHANGE_KNOWLEDGE
_CHUNKS_A_PAGE = 50
_SHOWN_MEMBERS = 200
_STAGES = {
    "keyword": _("1. By keywords"),
    "dense": _("2. By meaning"),
    "fused": _("3. Both together"),
    "reranked": _("4. Reranked"),
}
_STATE_COLOURS = {"ready": "success", "pending": "warning", "failed": "danger", "disabled": "info"}


@admin.register(Document, site=tenant_site)
class DocumentPage(Page):
    permission = Permission.READ_KNOWLEDGE
    menu = Menu(_("Knowledge"), 210, "description")
    empty = _("Upload your help articles, policies and manuals. The agent answers only from these.")
    list_display = ["name", "state", "about", "scopes", "updated_at"]
    list_filter = ["status", "enabled", ("source", admin.RelatedOnlyFieldListFilter)]
    search_fields = ["title", "external_id", "topics"]
    list_before_template = "sources/progress.html"
    change_form_template = "sources/document.html"
    fields = ["title"]

    def rows(self, actor: Actor) -> QuerySet[Document]:
        return documents.listed_documents(actor)

    def list_details(self, request: HttpRequest) -> dict[str, Any]:
        counts = documents.count_by_status(self.rows(actor_of(request)))
        total = sum(counts.values())
        return {
            "counts": counts | {"total": total, "done": total - counts["pending"]},
            "has_worker": has_worker(Queue.INDEXING),
        }

    def details(self, request: HttpRequest, row: Document) -> dict[str, Any]:
        chunks = Paginator(documents.current_chunks(row), _CHUNKS_A_PAGE).get_page(request.GET.get("page"))
        return {
            "chunks": chunks,
            "placed_chunks": [(chunk, bisect_right(row.page_starts, chunk.start)) for chunk in chunks],
            "members": self.rows(actor_of(request))
            .filter(archive=row)
            .order_by("status", "external_id")[:_SHOWN_MEMBERS],
        }

    def initial_for(self, row: Any) -> dict[str, Any]:
        return {**vars(row), "text": row.text}

    @admin.display(description=_("title"), ordering="title")
    def name(self, document: Document) -> str:
        return str(document)

    @badge(_("status"), _STATE_COLOURS)
    def state(self, document: Document) -> tuple[str, object]:
        return (
            (document.status, document.get_status_display())
            if document.enabled
            else ("disabled", _("Disabled"))
        )

    @admin.display(description=_("topics, or what went wrong"))
    def about(self, document: Document) -> str:
        return document.error or ", ".join(document.topics)

    @operation(_("Upload files"), UploadForm, on_row=False, permission=CHANGE)
    def upload(self, actor: Actor, uploads: "list[UploadedFile[Any]]", **fields: Any) -> None:
        put_files(uploads, **fields, actor=actor)

    @operation(_("Write a document"), TextForm, on_row=False, permission=CHANGE)
    def write(self, actor: Actor, title: str, **fields: Any) -> Document:
        if Document.objects.filter(external_id=title).exists():
            raise Conflict("There is already a document with this title. Edit it, or choose another title.")
        return documents.put_text(title, title, **fields, actor=actor)

    @operation(_("Test a search"), SearchForm, on_row=False)
    def test(self, actor: Actor, **fields: Any) -> Findings:
        found = search(**fields, explain=True, actor=actor)
        places = {result["chunk_id"]: place for place, result in enumerate(found["results"], 1)}
        stages = [
            (label, [result | {"place": places.get(result["chunk_id"])} for result in found["stages"][name]])
            for name, label in _STAGES.items()
        ]
        results = [each | {"is_listed": not is_approved(each["external_id"])} for each in found["results"]]
        return Findings("sources/search.html", {"results": results, "stages": stages})

    @operation(
        _("Retry failed"),
        on_row=False,
        permission=CHANGE,
        note=_("Every failed document is read again."),
        offered=lambda _: Document.objects.filter(status=Document.Status.FAILED).exclude(digest="").exists(),
    )
    def retry_all(self, actor: Actor) -> None:
        documents.retry_failed(actor=actor)

    @operation(
        _("Retry"), permission=CHANGE, offered=lambda row: row.status == "failed" and row.digest, at_once=True
    )
    def retry(self, actor: Actor, document: Document) -> Document:
        return documents.reindex_document(document, actor=actor)

    @operation(_("Edit"), TextForm, permission=CHANGE, offered=lambda row: not row.file_name)
    def edit(self, actor: Actor, document: Document, **fields: Any) -> Document:
        return documents.put_text(document.external_id, **fields, actor=actor)

    @operation(_("Link and scopes"), AccessForm, permission=CHANGE, offered=lambda row: row.file_name)
    def access(self, actor: Actor, document: Document, **fields: Any) -> Document:
        return documents.change_document(document, **fields, actor=actor)

    @operation(_("Read again"), permission=CHANGE, offered=lambda row: row.status == "ready", at_once=True)
    def reindex(self, actor: Actor, document: Document) -> Document:
        return documents.reindex_document(document, actor=actor)

    @operation(_("Disable"), permission=CHANGE, offered=lambda row: row.enabled, at_once=True)
    def disable(self, actor: Actor, document: Document) -> Document:
        return documents.change_document(document, enabled=False, actor=actor)

    @operation(_("Enable"), permission=CHANGE, offered=lambda row: not row.enabled, at_once=True)
    def enable(self, actor: Actor, document: Document) -> Document:
        return documents.change_document(document, enabled=True, actor=actor)

    @operation(
        _("Delete"),
        permission=CHANGE,
        dangerous=True,
        note=_(
            "The agent stops using it at once. One that comes from a site, a bucket or an archive returns "
            "when that is next read, so disable it instead."
        ),
    )
    def delete(self, actor: Actor, document: Document) -> None:
        documents.delete_document(document, actor=actor)
