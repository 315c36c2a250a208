"""Removes the index and vectors of a space that has been replaced, or whose tenant is being deleted."""

from contextlib import suppress
from datetime import timedelta

from django.db import connection, transaction

from apps.common.database.connections import release_connection
from apps.common.tenancy import outside_tenants
from apps.jobs.outbox import JobKind, Queue
from apps.secrets.namespaces import is_meant_as_reference
from apps.secrets.references import SecretUnavailable, resolve
from apps.secrets.store import forget_credential, keep_credential
from apps.sources.models import EmbeddingSpace
from apps.sources.spaces.state import Status, request, showing_errors
from apps.sources.stores import index_name, open_store, store_of
from apps.sources.stores.contract import Place
from apps.tenants.access import SYSTEM

VECTORS_PER_JOB = 5_000
# A job that was running as its tenant was deleted can still write, so the index is dropped again after this.
LAST_WRITES = timedelta(minutes=15)

# A row that is locked is being deleted with its document.
_DELETE_SOME = """
    DELETE FROM sources_embedding WHERE space_id = %(space)s AND chunk_id = ANY(ARRAY(
        SELECT chunk_id FROM sources_embedding WHERE space_id = %(space)s AND chunk_id > %(after)s
        ORDER BY chunk_id LIMIT %(limit)s FOR UPDATE SKIP LOCKED
    )) RETURNING chunk_id
"""


def retire(space: EmbeddingSpace) -> None:
    """Call it under `lock_spaces`."""
    space.status, space.error, space.search_error = Status.RETIRED, "", ""
    space.save(update_fields=["status", "error", "search_error"])
    request(REMOVE, space)


@transaction.atomic
def delete_row(space: EmbeddingSpace) -> None:
    if EmbeddingSpace.objects.filter(id=space.id).select_for_update().first():
        forget_credential(space.credential)
        EmbeddingSpace.objects.filter(id=space.id).delete()


def drop_outside_indexes() -> None:
    """The tenant's jobs and secrets go with it, so the platform takes over the work and the key."""
    for space in (space for space in EmbeddingSpace.objects.all() if space.is_mirrored):
        name, key = index_name(space), _key_of(space)
        where = {"store": space.store, "name": name, "url": space.url}
        with outside_tenants():
            for delay in (None, LAST_WRITES):
                credential = key and keep_credential(key, label=f"To remove {name}", actor=SYSTEM)
                DROP_INDEX.enqueue(where | {"credential": credential}, delay=delay)


def _key_of(space: EmbeddingSpace) -> str:
    """Without a key the job will fail, and its dead letter tells the operator what was left where."""
    with suppress(SecretUnavailable):
        key = space.credential and resolve(space.credential).reveal()
        # The platform would look such a value up among its own secrets.
        return "" if is_meant_as_reference(key) else key
    return ""


def _remove(space_id: str, after: int = 0) -> None:
    if not (space := EmbeddingSpace.objects.filter(id=space_id).first()):
        return
    with connection.cursor() as cursor:
        cursor.execute(_DELETE_SOME, {"space": space.id, "after": after, "limit": VECTORS_PER_JOB})
        deleted = [chunk for (chunk,) in cursor.fetchall()]
    if len(deleted) == VECTORS_PER_JOB:
        with transaction.atomic():
            request(REMOVE, space, after=max(deleted))
        return
    with showing_errors(space):
        store = store_of(space)
        release_connection()
        store.drop()
    delete_row(space)


def _drop_index(store: str, name: str, url: str, credential: str) -> None:
    place = Place(name, 0, url, resolve(credential) if credential else None)
    release_connection()
    open_store(store, place).drop()
    forget_credential(credential)


REMOVE = JobKind("space.remove", Queue.INDEXING, _remove)
DROP_INDEX = JobKind("space.drop_index", Queue.INDEXING, _drop_index)
