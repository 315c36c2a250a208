"""What a backup says of itself. Every later release must read it: add only fields that have a default."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, Field, NonNegativeInt

VERSION = 1
MANIFEST = "manifest.json"
SHARED_FOLDER = "shared"

Name = Annotated[str, Field(pattern=r"^\w{1,63}$")]


class Table(BaseModel):
    columns: list[Name]
    rows: NonNegativeInt
    last_id: NonNegativeInt | None = None
    """The last that its sequence gave out. An id is never used twice, even if its row is gone."""


class Part(BaseModel):
    """One schema."""

    migrations: list[Annotated[str, Field(pattern=r"^\w+\.\w+$")]]
    tables: dict[Name, Table]
    key_ids: list[str]
    """Of the keys that its secrets are encrypted under."""
    sha256: str = ""

    @property
    def folder(self) -> str:
        return SHARED_FOLDER

    @property
    def applied(self) -> frozenset[tuple[str, str]]:
        return frozenset((app, name) for app, name in (each.split(".") for each in self.migrations))


class TenantPart(Part):
    id: UUID
    slug: Annotated[str, Field(pattern=r"^[a-z0-9-]{1,40}$")]
    schema_name: Annotated[str, Field(pattern=r"^t_[a-z0-9_]{1,61}$")]
    files: NonNegativeInt = 0

    @property
    def folder(self) -> str:
        return tenant_folder(self.slug)


class Heading(BaseModel):
    """What stays the same in every version of the format."""

    format: Literal["tenet-backup"]
    version: int
    release: Annotated[str, Field(pattern=r"^[\w.+!-]{1,40}$")]


class Manifest(Heading):
    made_at: AwareDatetime
    scope: Literal["everything", "tenant"]
    key_id: str
    """Of the installation's key. It tells keys apart, and says nothing of them."""
    shared: Part
    tenants: list[TenantPart]


def tenant_folder(slug: str) -> str:
    return f"tenants/{slug}"


def table_entry(folder: str, table: str) -> str:
    return f"{folder}/tables/{table}.tsv"


def files_entry(folder: str) -> str:
    return f"{folder}/files/"
