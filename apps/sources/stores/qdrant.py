"""A collection for each space, on a Qdrant server or, with no address, in the client's local mode."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress

from filelock import FileLock, Timeout
from qdrant_client import QdrantClient, models

from apps.common.errors import Unavailable
from apps.sources.stores.contract import SEARCH_SECONDS, WRITE_SECONDS, Place, Point, batches
from apps.sources.stores.folders import existing_folder, explaining, remove_folder
from apps.sources.stores.wire import NotThere, Wire

LABEL = "Qdrant"
PAGE = 5_000
MAX_REQUEST_BYTES = 16 * 2**20  # Half of a server's default limit.


class QdrantStore:
    def __init__(self, place: Place) -> None:
        self._place, self._name = place, place.name

    def check(self) -> None:
        with self._client(SEARCH_SECONDS) as client:
            client.collection_exists(self._name)

    def create(self) -> None:
        if not self._place.url:
            with explaining(LABEL):
                self._place.folder.mkdir(parents=True, exist_ok=True)
        with self._client() as client:
            if not client.collection_exists(self._name):
                vectors = models.VectorParams(size=self._place.dimension, distance=models.Distance.DOT)
                client.create_collection(self._name, vectors_config=vectors)
            if self._place.url:  # The local mode has no indexes.
                client.create_payload_index(self._name, "audiences", models.PayloadSchemaType.KEYWORD)

    def put(self, points: Sequence[Point]) -> None:
        with self._client() as client:
            for batch in batches(points, MAX_REQUEST_BYTES):
                client.upsert(self._name, [_as_struct(point) for point in batch], wait=True)

    def remove(self, chunk_ids: Sequence[int]) -> None:
        with self._client() as client:
            client.delete(self._name, models.PointIdsList(points=list(chunk_ids)), wait=True)

    def nearest(self, vector: Sequence[float], *, scopes: Sequence[str], limit: int) -> list[int]:
        match = models.MatchAny(any=self._place.audiences_for(scopes))
        visible = models.Filter(must=[models.FieldCondition(key="audiences", match=match)])
        with self._client(SEARCH_SECONDS) as client:
            found = client.query_points(
                self._name, list(vector), query_filter=visible, limit=limit, with_payload=False
            )
            return [int(point.id) for point in found.points]

    def stamps(self) -> Iterator[dict[int, str]]:
        offset = None
        while True:
            with self._client() as client:
                records, offset = client.scroll(self._name, limit=PAGE, offset=offset, with_payload=["stamp"])
                page = {int(record.id): (record.payload or {}).get("stamp", "") for record in records}
            yield page
            if offset is None:
                return

    def drop(self) -> None:
        if self._place.url:
            with suppress(NotThere), self._client() as client:
                client.delete_collection(self._name)
        elif self._place.folder.exists():
            with self._turn_at_folder(WRITE_SECONDS):
                remove_folder(self._place)

    def _client(self, seconds: float = WRITE_SECONDS) -> AbstractContextManager[QdrantClient]:
        return self._remote(seconds) if self._place.url else self._local(seconds)

    @contextmanager
    def _remote(self, seconds: float) -> Iterator[QdrantClient]:
        wire = Wire(LABEL, self._place, seconds)
        with wire.explaining():
            # Without `port=None`, an address that names no port would get 6333.
            client = QdrantClient(
                self._place.url, port=None, check_compatibility=False, transport=wire, trust_env=False
            )
            with closing(client):
                yield client

    @contextmanager
    def _local(self, seconds: float) -> Iterator[QdrantClient]:
        with self._turn_at_folder(seconds), closing(QdrantClient(path=str(self._place.folder))) as client:
            yield client

    @contextmanager
    def _turn_at_folder(self, seconds: float) -> Iterator[None]:
        """A folder takes one client at a time, so each process opens it for one call and closes it."""
        with explaining(LABEL):
            lock = existing_folder(self._place) / "turn.lock"
            try:
                with FileLock(lock, timeout=seconds, poll_interval=0.01):
                    yield
            except Timeout:
                raise Unavailable(f"{LABEL}'s local mode was busy for {seconds:g} s.") from None


def _as_struct(point: Point) -> models.PointStruct:
    payload = {"audiences": list(point.audiences), "stamp": point.stamp}
    return models.PointStruct(id=point.chunk_id, vector=list(point.vector), payload=payload)


STORE = QdrantStore
