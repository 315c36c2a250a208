"""Brings an outside store up to what PostgreSQL holds.

A change only notes its chunks. The job sends what is then true of them, so it can be late or repeated.
"""

import logging
import time
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import QuerySet

from apps.common.database.connections import release_connection
from apps.jobs.outbox import JobKind, Queue
from apps.sources.models.spaces import Embedding, EmbeddingSpace, UnmirroredChunk
from apps.sources.spaces.state import live_space, request, showing_errors
from apps.sources.stores import open_store, outside_store_of, place_of
from apps.sources.stores.contract import Point, fingerprint

logger = logging.getLogger(__name__)

POINTS_PER_JOB = 500
LISTING_SECONDS = 120
LISTING_SECONDS_PER_POINT = 0.01
MAX_WRONG = 500_000

_STAMPED = ("chunk_id", "digest", "conversion", "chunk__document__scopes")


def note_changes(spaces: Iterable[EmbeddingSpace], chunk_ids: Iterable[int]) -> None:
    """Call it in the transaction of the change."""
    for space in (space for space in spaces if space.is_mirrored):
        rows = [UnmirroredChunk(space=space, chunk_id=chunk) for chunk in chunk_ids]
        if UnmirroredChunk.objects.bulk_create(rows, batch_size=5_000):
            request(MIRROR, space)


def send_changes(space: EmbeddingSpace) -> bool:
    """Send one batch, and say whether there may be more. Only a job of this space may call it."""
    noted = dict(space.backlog.order_by("id").values_list("id", "chunk_id")[:POINTS_PER_JOB])
    if not noted:
        return False
    place = place_of(space)
    rows = _belonging(space).filter(chunk__in=noted.values()).values_list(*_STAMPED, "vector")
    points = [
        Point(chunk, list(vector), place.audiences_of(scopes), _stamp(digest, conversion, scopes))
        for chunk, digest, conversion, scopes, vector in rows
    ]
    release_connection()
    store = open_store(space.store, place)
    if points:
        store.put(points)
    if gone := set(noted.values()) - {point.chunk_id for point in points}:
        store.remove(sorted(gone))
    space.backlog.filter(id__in=noted).delete()
    return len(noted) == POINTS_PER_JOB


def _mirror(space_id: str) -> None:
    space = live_space(space_id)
    if space and space.prepared and space.backlog.exists():
        with showing_errors(space):
            more = send_changes(space)
        if more:
            with transaction.atomic():
                request(MIRROR, space)


def _reconcile(space_id: str) -> None:
    """Finds what no change explains: a store that lost data, or a database that was restored."""
    if not (space := live_space(space_id)):
        return
    with showing_errors(space):
        differing = _differences(space)
    with transaction.atomic():
        note_changes([space], differing)
        request(MIRROR, space)


def _differences(space: EmbeddingSpace) -> set[int]:
    """A listing that goes on too long is left unfinished, since every tenant shares the worker."""
    store, wrong = outside_store_of(space), set[int]()
    missing = set(_belonging(space).values_list("chunk_id", flat=True))
    deadline = time.monotonic() + LISTING_SECONDS + LISTING_SECONDS_PER_POINT * len(missing)
    release_connection()
    store.create()
    for page in store.stamps():
        rows = _belonging(space).filter(chunk__in=page).values_list(*_STAMPED)
        right = {chunk: _stamp(*parts) for chunk, *parts in rows}
        release_connection()
        wrong.update(chunk for chunk, stamp in page.items() if right.get(chunk) != stamp)
        missing.difference_update(page)
        if time.monotonic() > deadline or len(wrong) > MAX_WRONG:
            logger.warning("The index of space %s was only partly checked.", space.id)
            return wrong
    return wrong | missing


def _belonging(space: EmbeddingSpace) -> QuerySet[Embedding]:
    return Embedding.objects.filter(space=space, chunk__document__enabled=True)


def _stamp(digest: str, conversion: str, scopes: Sequence[str]) -> str:
    return fingerprint(digest, conversion, *scopes)


MIRROR = JobKind("space.mirror", Queue.INDEXING, _mirror)
RECONCILE = JobKind("space.reconcile", Queue.INDEXING, _reconcile)
