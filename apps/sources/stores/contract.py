"""What Tenet asks of a vector store. A store only proposes chunks: PostgreSQL checks and scores them."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from apps.common.folders import home_folder
from apps.common.secret import Secret

PUBLIC = "public"
SEARCH_SECONDS = 3
WRITE_SECONDS = 60


class VectorStore(Protocol):
    """One space's index. Every method may be repeated, and fails only with a `TenetError`."""

    def create(self) -> None: ...

    def nearest(self, vector: Sequence[float], *, scopes: Sequence[str], limit: int) -> list[int]:
        """The ids of the nearest chunks that are public or have one of `scopes`."""

    def drop(self) -> None: ...


class OutsideStore(VectorStore, Protocol):
    """One that keeps a copy of the vectors."""

    def check(self) -> None:
        """Fail now if the address, credential or dimension is wrong. It changes nothing."""

    def put(self, points: Sequence["Point"]) -> None: ...

    def remove(self, chunk_ids: Sequence[int]) -> None: ...

    def stamps(self) -> Iterator[dict[int, str]]:
        """All that it holds, by chunk id, a page at a time."""


@dataclass(frozen=True)
class Point:
    chunk_id: int
    vector: Sequence[float]
    audiences: Sequence[str]
    stamp: str
    """It changes whenever the vector or the audiences do."""


@dataclass(frozen=True)
class Place:
    """Where an outside index is."""

    name: str
    """Made of the tenant's id and the space's."""
    dimension: int
    url: str = ""
    credential: Secret | None = None

    @property
    def folder(self) -> Path:
        return home_folder() / "vectors" / self.name

    def audiences_of(self, scopes: Sequence[str]) -> list[str]:
        """Scopes are hashed, since a name can be a customer's, and so that none needs escaping."""
        return [fingerprint(self.name, scope) for scope in scopes] or [PUBLIC]

    def audiences_for(self, scopes: Sequence[str]) -> list[str]:
        """Those that a search with these scopes may find."""
        return sorted({PUBLIC, *self.audiences_of(scopes)})


def fingerprint(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:20]


def batches(points: Sequence[Point], max_bytes: int) -> Iterator[Sequence[Point]]:
    """Each fits a JSON request of that size, in which no number or audience takes over 25 bytes."""
    largest = max(200 + 25 * (len(point.vector) + len(point.audiences)) for point in points)
    size = max(1, max_bytes // largest)
    return (points[start : start + size] for start in range(0, len(points), size))
