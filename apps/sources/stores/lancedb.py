"""A LanceDB table for each space, in a folder that several processes can use at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import lancedb
import pyarrow as pa
from lancedb.expr import col

from apps.sources.stores.contract import Place, Point
from apps.sources.stores.folders import existing_folder, explaining, remove_folder

LABEL = "LanceDB"
TABLE = "chunks"
PAGE = 5_000
# Each write adds files, and keeps what it replaced.
COMPACT_AFTER_WRITES = 50
KEPT_FOR_READERS = timedelta(minutes=5)


class LanceStore:
    def __init__(self, place: Place) -> None:
        self._place = place

    def check(self) -> None:
        """It has no address or credential to be wrong."""

    def create(self) -> None:
        with explaining(LABEL):
            database = lancedb.connect(self._place.folder)
            _compact(database.create_table(TABLE, schema=self._schema(), exist_ok=True))

    def put(self, points: Sequence[Point]) -> None:
        with self._writing() as table:
            rows = pa.Table.from_pylist([vars(point) for point in points], self._schema())
            table.merge_insert("chunk_id").when_matched_update_all().when_not_matched_insert_all().execute(
                rows
            )

    def remove(self, chunk_ids: Sequence[int]) -> None:
        with self._writing() as table:
            table.delete(col("chunk_id").isin(chunk_ids))

    def nearest(self, vector: Sequence[float], *, scopes: Sequence[str], limit: int) -> list[int]:
        # Typed expressions have no lists. An audience is Tenet's own hexadecimal, never a tenant's words.
        audiences = ", ".join(f"'{audience}'" for audience in self._place.audiences_for(scopes))
        with explaining(LABEL):
            search = self._table().search(list(vector)).distance_type("dot")
            search = search.where(f"array_has_any(audiences, [{audiences}])", prefilter=True)
            return [
                row["chunk_id"] for row in search.select(["chunk_id", "_distance"]).limit(limit).to_list()
            ]

    def stamps(self) -> Iterator[dict[int, str]]:
        with explaining(LABEL):
            for batch in self._table().search().select(["chunk_id", "stamp"]).limit(None).to_batches(PAGE):
                yield {row["chunk_id"]: row["stamp"] for row in batch.to_pylist()}

    def drop(self) -> None:
        with explaining(LABEL):
            remove_folder(self._place)

    def _table(self) -> Any:
        return lancedb.connect(existing_folder(self._place)).open_table(TABLE)

    @contextmanager
    def _writing(self) -> Iterator[Any]:
        with explaining(LABEL):
            table = self._table()
            yield table
            if table.version % COMPACT_AFTER_WRITES == 0:
                _compact(table)

    def _schema(self) -> Any:
        vector, audiences = pa.list_(pa.float32(), self._place.dimension), pa.list_(pa.string())
        return pa.schema(
            {"chunk_id": pa.int64(), "vector": vector, "audiences": audiences, "stamp": pa.string()}
        )


def _compact(table: Any) -> None:
    table.optimize(cleanup_older_than=KEPT_FOR_READERS)


STORE = LanceStore
