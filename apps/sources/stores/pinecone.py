"""A namespace for each space, in a Pinecone index that the tenant has made."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from pinecone import Index

from apps.common.errors import InvalidInput
from apps.inference.adapters.call import PLACEHOLDER_KEY
from apps.sources.stores.contract import SEARCH_SECONDS, WRITE_SECONDS, Place, Point, batches
from apps.sources.stores.wire import NotThere, Wire

LABEL = "Pinecone"
MAX_REQUEST_BYTES = 2_000_000
PAGE = 100


class PineconeStore:
    def __init__(self, place: Place) -> None:
        self._place, self._name = place, place.name

    def check(self) -> None:
        with self._index(SEARCH_SECONDS) as index:
            dimension = index.describe_index_stats().dimension
        if not dimension:
            raise InvalidInput("The address is not that of a Pinecone index for dense vectors.")
        if self._place.dimension not in (0, dimension):
            raise InvalidInput(
                f"The Pinecone index has {dimension:,} dimensions, "
                f"and the model gives {self._place.dimension:,}."
            )

    def create(self) -> None:
        """A namespace comes into being with its first vector."""
        self.check()

    def put(self, points: Sequence[Point]) -> None:
        with self._index() as index:
            for batch in batches(points, MAX_REQUEST_BYTES):
                index.upsert(vectors=[_as_record(point) for point in batch], namespace=self._name)

    def remove(self, chunk_ids: Sequence[int]) -> None:
        with suppress(NotThere), self._index() as index:
            index.delete(ids=[str(chunk) for chunk in chunk_ids], namespace=self._name)

    def nearest(self, vector: Sequence[float], *, scopes: Sequence[str], limit: int) -> list[int]:
        visible = {"audiences": {"$in": self._place.audiences_for(scopes)}}
        with self._index(SEARCH_SECONDS) as index:
            found = index.query(top_k=limit, vector=list(vector), filter=visible, namespace=self._name)
            return [int(match.id) for match in found.matches]

    def stamps(self) -> Iterator[dict[int, str]]:
        token = None
        with self._index() as index:
            while True:
                page = index.list_paginated(namespace=self._name, limit=PAGE, pagination_token=token)
                ids = [item.id for item in page.vectors if item.id]
                records = index.fetch(ids=ids, namespace=self._name).vectors if ids else {}
                yield {int(name): str((got.metadata or {}).get("stamp")) for name, got in records.items()}
                if not (token := page.pagination.next if page.pagination else None):
                    return

    def drop(self) -> None:
        with suppress(NotThere), self._index() as index:
            index.delete_namespace(name=self._name)

    @contextmanager
    def _index(self, seconds: float = WRITE_SECONDS) -> Iterator[Index]:
        wire = Wire(LABEL, self._place, seconds)
        # The SDK's transport retries past any deadline, and it has no option for another. The wire checks
        # certificates, so the SDK need not spend a tenth of a second loading them.
        with (
            wire.explaining(),
            Index(host=self._place.url, api_key=PLACEHOLDER_KEY, ssl_verify=False) as index,
        ):
            index._http._client._transport = wire
            yield index


def _as_record(point: Point) -> dict[str, object]:
    metadata = {"audiences": list(point.audiences), "stamp": point.stamp}
    return {"id": str(point.chunk_id), "values": list(point.vector), "metadata": metadata}


STORE = PineconeStore
