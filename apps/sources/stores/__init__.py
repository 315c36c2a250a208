"""The kinds of vector store. An SDK is imported only when its kind is first used."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Literal

from apps.common.errors import InvalidInput, Unavailable
from apps.common.tenancy import current_tenant
from apps.secrets.references import resolve
from apps.sources.models.spaces import PGVECTOR, EmbeddingSpace
from apps.sources.stores.contract import OutsideStore, Place, VectorStore
from apps.sources.stores.pgvector import PgvectorStore


@dataclass(frozen=True)
class Kind:
    label: str
    server: Literal["never", "optional", "required"]
    sdk: str = ""
    """The module that the extra of the kind's name installs."""
    max_dimension: int = 16_000
    """No more fit in the `halfvec` column that keeps every vector."""


KINDS = {
    PGVECTOR: Kind("pgvector", "never", max_dimension=4_000),  # The most that HNSW indexes.
    "qdrant": Kind("Qdrant", "optional", "qdrant_client"),
    "lancedb": Kind("LanceDB", "never", "lancedb"),
    "pinecone": Kind("Pinecone", "required", "pinecone"),
}


def store_of(space: EmbeddingSpace) -> VectorStore:
    return outside_store_of(space) if space.is_mirrored else PgvectorStore(space)


def outside_store_of(space: EmbeddingSpace) -> OutsideStore:
    return open_store(space.store, place_of(space))


def place_of(space: EmbeddingSpace) -> Place:
    """The credential is resolved each time, so rotating it needs no restart."""
    credential = resolve(space.credential) if space.credential else None
    return Place(index_name(space), space.dimension, space.url, credential)


def index_name(space: EmbeddingSpace) -> str:
    return f"tenet-{current_tenant().id.hex}-{space.id.hex}"


def open_store(kind: str, place: Place) -> OutsideStore:
    check_installed(kind)
    store: OutsideStore = import_module(f"{__name__}.{kind}").STORE(place)
    return store


def check_installed(kind: str) -> None:
    if KINDS[kind].sdk and find_spec(KINDS[kind].sdk) is None:
        raise Unavailable(
            f"The SDK for {KINDS[kind].label} is not installed. "
            f"The operator adds it with `./run install {kind}`, and restarts Tenet."
        )


def check_dimension(space: EmbeddingSpace) -> None:
    kind = KINDS[space.store]
    if space.dimension > kind.max_dimension:
        raise InvalidInput(
            f"{kind.label} takes up to {kind.max_dimension:,} dimensions, "
            f"and {space.model} gives {space.dimension:,}."
        )
