from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from ninja import Field, File, Form, Query, Router, Schema, Status, UploadedFile

from apps.common.errors import InvalidInput
from apps.common.json_input import parse_json
from apps.common.lookup import find
from apps.common.rest.pages import paged
from apps.common.rest.shapes import Body
from apps.common.validation import split_scopes
from apps.sources import documents
from apps.sources.models import Chunk, Document
from apps.tenants.access import Permission
from apps.tenants.api.gate import ApiRequest, Requires

router = Router(tags=["Knowledge"])
READ = Requires(Permission.READ_KNOWLEDGE)
CHANGE = Requires(Permission.CHANGE_KNOWLEDGE)


class DocumentIn(Body):
    external_id: str = Field(description="Your own id. Sending it again replaces the document.")
    title: str
    text: str = Field(description="Plain text or Markdown, kept exactly as given.")
    url: str = ""
    scopes: list[str] = Field([], description="A document with none is public.")


class UploadFields(Schema):
    external_id: str = Field(
        "", description="The file's name by default. Sending it again replaces the document."
    )
    url: str = ""
    scopes: list[str] = Field([], description="Repeated, separated by commas, or a JSON array.")


class DocumentChanges(Body):
    url: str | None = None
    scopes: list[str] | None = None
    enabled: bool | None = Field(None, description="A disabled document is kept, and never found or quoted.")


class DocumentOut(Schema):
    id: UUID
    external_id: str
    title: str
    url: str | None
    scopes: list[str]
    status: Document.Status
    error: str | None
    enabled: bool
    language: str
    summary: str = Field(
        description="A model's words, for staff. Empty with no `summary` or `context` route."
    )
    topics: list[str]
    enrichment_error: str = Field(description="Why its notes or summary are missing.")
    source_id: UUID | None = Field(description="The site or bucket that it is kept in step with.")
    archive_id: UUID | None = Field(description="The archive that it came in.")
    created_at: datetime
    updated_at: datetime

    @staticmethod
    def resolve_url(document: Document) -> str | None:
        return document.url or None

    @staticmethod
    def resolve_error(document: Document) -> str | None:
        return document.error or None


class DocumentWithText(DocumentOut):
    text: str
    page_starts: list[int] = Field(description="Where each page or slide starts in `text`.")


class ChunkOut(Schema):
    id: int
    start: int
    end: int
    text: str
    headings: list[str]
    lead_in: str = Field(description="The table header or list introduction that it is read with.")
    note: str = Field(
        description="A model's words on where it stands. It helps search, and is never evidence."
    )


class DocumentFilters(Schema):
    status: Document.Status | None = None
    external_id: str | None = None
    enabled: bool | None = None
    source_id: UUID | None = None
    archive_id: UUID | None = None
    topic: str | None = None


class ProgressOut(Schema):
    ready: int
    pending: int
    failed: int


@router.post("/documents", auth=CHANGE, response={201: DocumentOut})
def put_document(request: ApiRequest, body: DocumentIn) -> Status[Document]:
    return Status(201, documents.put_text(**body.model_dump(), actor=request.auth))


@router.post("/documents/upload", auth=CHANGE, response={201: DocumentOut})
def upload_document(
    request: ApiRequest, file: File[UploadedFile], fields: Form[UploadFields]
) -> Status[Document]:
    """The file is read in the background. One that cannot be read becomes `failed`, with the cause."""
    if len(request.FILES.getlist("file")) > 1:
        raise InvalidInput("Send one file in each request.")
    scopes = [scope for value in fields.scopes for scope in _form_scopes(value)]
    document = documents.put_file(
        file, external_id=fields.external_id, url=fields.url, scopes=scopes, actor=request.auth
    )
    return Status(201, document)


@router.get("/documents", auth=READ, response=list[DocumentOut])
@paged
def list_documents(request: ApiRequest, filters: Query[DocumentFilters]) -> QuerySet[Document]:
    wanted = {name: value for name, value in filters.model_dump().items() if value not in (None, "")}
    if topic := wanted.pop("topic", None):
        wanted["topics__contains"] = [topic]
    return documents.listed_documents(request.auth).filter(**wanted)


@router.get("/documents/progress", auth=READ, response=ProgressOut)
def indexing_progress(request: ApiRequest) -> dict[str, int]:
    return documents.count_by_status(documents.listed_documents(request.auth))


@router.post("/documents/retry", auth=CHANGE, response=list[DocumentOut])
def retry_failed_documents(request: ApiRequest) -> list[Document]:
    """Reads every failed document again, and lists them."""
    return documents.retry_failed(actor=request.auth)


@router.get("/documents/{document_id}", auth=READ, response=DocumentWithText)
def get_document(request: ApiRequest, document_id: str) -> Document:
    return find(documents.visible_documents(request.auth), document_id)


@router.get("/documents/{document_id}/chunks", auth=READ, response=list[ChunkOut])
@paged
def list_chunks(request: ApiRequest, document_id: str) -> QuerySet[Chunk]:
    return documents.current_chunks(get_document(request, document_id))


@router.patch("/documents/{document_id}", auth=CHANGE, response=DocumentOut)
def change_document(request: ApiRequest, document_id: str, body: DocumentChanges) -> Document:
    return documents.change_document(
        get_document(request, document_id), **body.model_dump(), actor=request.auth
    )


@router.post("/documents/{document_id}/retry", auth=CHANGE, response=DocumentOut)
def retry_document(request: ApiRequest, document_id: str) -> Document:
    """Reads it again: after a failure, or to apply new settings."""
    return documents.reindex_document(get_document(request, document_id), actor=request.auth)


@router.delete("/documents/{document_id}", auth=CHANGE, response={204: None})
def delete_document(request: ApiRequest, document_id: str) -> Status[None]:
    documents.delete_document(get_document(request, document_id), actor=request.auth)
    return Status(204, None)


def _form_scopes(value: str) -> list[str]:
    if not value.lstrip().startswith("["):
        return split_scopes(value)
    scopes = parse_json(value, max_depth=1)
    if not all(isinstance(scope, str) for scope in scopes):
        raise InvalidInput("Each scope must be a string.")
    return list(scopes)
