"""Walks through the chunks to build a new space and switch to it, or to mend the active one."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Q

from apps.common.database.connections import release_connection
from apps.common.errors import InvalidInput
from apps.jobs.daily import DAILY
from apps.jobs.outbox import JobKind, Queue
from apps.sources.models import Chunk, EmbeddingSpace
from apps.sources.spaces.embedders import probe_dimension
from apps.sources.spaces.mirroring import RECONCILE, send_changes
from apps.sources.spaces.removal import retire
from apps.sources.spaces.state import (
    Status,
    active_space,
    hold_spaces,
    live_space,
    lock_spaces,
    request,
    showing_errors,
)
from apps.sources.spaces.vectors import SEARCHABLE, embed_chunks, is_current_in, next_batch
from apps.sources.stores import check_dimension, store_of
from apps.tenants import audit
from apps.tenants.access import SYSTEM

CHUNKS_PER_JOB = 96


@dataclass(frozen=True)
class Progress:
    chunks: int
    embedded: int
    unmirrored: int

    @property
    def percent(self) -> int:
        return 100 * self.embedded // self.chunks if self.chunks else 100


def progress_of(space: EmbeddingSpace) -> Progress:
    searchable = Chunk.objects.filter(SEARCHABLE)
    counts = searchable.aggregate(chunks=Count("id"), embedded=Count("id", filter=Q(is_current_in(space))))
    return Progress(**counts, unmirrored=space.backlog.values("chunk_id").distinct().count())


def settle_dimension(space: EmbeddingSpace) -> None:
    """Try the model. Its dimension must be the one expected, if one is, and must fit the store."""
    found = probe_dimension(space)
    if space.dimension not in (0, found):
        raise InvalidInput(f"{space.model} gives {found:,} dimensions, not {space.dimension:,}.")
    space.dimension = found
    check_dimension(space)


def _fill(space_id: str, after: int = 0) -> None:
    if not (space := live_space(space_id)):
        return
    with showing_errors(space):
        if not space.prepared:
            _prepare(space)
        twin = _twin_of(space)
        # Copying costs nothing, so it also serves the documents that cannot be searched just now.
        wanted = SEARCHABLE | Q(is_current_in(twin)) if twin else SEARCHABLE
        batch = next_batch(Chunk.objects.filter(wanted, ~is_current_in(space), id__gt=after), CHUNKS_PER_JOB)
        embed_chunks(space, batch, twin=twin)
        if len(batch) == CHUNKS_PER_JOB:
            with transaction.atomic():
                request(FILL, space, after=batch[-1].id)
        elif space.status == Status.BUILDING:
            while send_changes(space):
                pass
            _switch_if_complete(space)


def _prepare(space: EmbeddingSpace) -> None:
    if space.local_model:  # A hosted one was tried when it was chosen.
        settle_dimension(space)
    store = store_of(space)
    release_connection()
    store.create()
    space.prepared = True
    space.save(update_fields=["dimension", "prepared"])


def _twin_of(space: EmbeddingSpace) -> EmbeddingSpace | None:
    active = active_space()
    same = all(
        getattr(active, name) == getattr(space, name) for name in ("model", "local_model", "dimension")
    )
    return active if same and active != space else None


@transaction.atomic
def _switch_if_complete(space: EmbeddingSpace) -> None:
    """No document becomes searchable during the check. One that does so later asks the new space."""
    lock_spaces()
    building = EmbeddingSpace.objects.filter(id=space.id, status=Status.BUILDING)
    if not building.exists():
        return
    if Chunk.objects.filter(SEARCHABLE, ~is_current_in(space)).exists():
        request(FILL, space)
        return
    retire(active_space())
    building.update(status=Status.ACTIVE)
    audit.record("space.activated", space, actor=SYSTEM)


@transaction.atomic
def _mend_spaces() -> None:
    for space in hold_spaces():
        request(FILL, space)
        if space.is_mirrored and space.prepared:
            request(RECONCILE, space)


FILL = JobKind("space.fill", Queue.INDEXING, _fill)
MEND_SPACES = JobKind("spaces.mend", Queue.INDEXING, _mend_spaces)
DAILY.append(MEND_SPACES)
