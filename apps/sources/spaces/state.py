"""Which spaces exist, and the lock that keeps that still while vectors are written."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from apps.common.database.compiled import Compiled
from apps.common.database.connections import lock_until_commit
from apps.common.errors import TenetError
from apps.common.tenancy import tenant_key
from apps.jobs.models import Job
from apps.jobs.outbox import JobKind
from apps.sources.models import EmbeddingSpace

Status = EmbeddingSpace.Status

_ACTIVE = Compiled(lambda: EmbeddingSpace.objects.filter(status=Status.ACTIVE))


def active_space() -> EmbeddingSpace:
    [space] = _ACTIVE.all()
    return space


def hold_spaces() -> list[EmbeddingSpace]:
    """The active space, then any that is being built. They stay so until this transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock_shared(hashtextextended(%s, 0))", [tenant_key("spaces")])
    return list(EmbeddingSpace.objects.exclude(status=Status.RETIRED))


def lock_spaces() -> None:
    """Before a space is added or changes status: waits for every transaction that holds the spaces."""
    lock_until_commit(tenant_key("spaces"))


def live_space(space_id: str) -> EmbeddingSpace | None:
    return EmbeddingSpace.objects.exclude(status=Status.RETIRED).filter(id=space_id).first()


def request(kind: JobKind, space: EmbeddingSpace, **more: object) -> None:
    """A space's jobs run one at a time, so a store never gets an older state after a newer one."""
    payload, key = {"space_id": str(space.id), **more}, f"space.{space.id}"
    same = Job.objects.filter(ordering_key=tenant_key(kind.queue, key), kind=kind.name, payload=payload)
    # One that is waiting will do. Its lock keeps it waiting until it can see this transaction's work.
    if not same.filter(lease=None, dead_at=None).select_for_update(skip_locked=True).values("id")[:1]:
        kind.enqueue(payload, ordering_key=key)


@contextmanager
def showing_errors(space: EmbeddingSpace) -> Iterator[None]:
    """Staff see on the space why its job is failing, long before that is a dead letter."""
    row = EmbeddingSpace.objects.filter(id=space.id)
    try:
        yield
    except TenetError as error:
        row.filter(status=space.status).update(error=str(error))
        raise
    if space.error:
        row.update(error="")
