"""A backup holds the vectors but no index of them, so a restored tenant's are made again."""

from django.db import transaction

from apps.common.tenancy import current_tenant, outside_tenants
from apps.jobs.models import Job
from apps.jobs.outbox import JobKind, Queue
from apps.jobs.runner import run_next
from apps.secrets.store import forget_credential
from apps.sources.models import EmbeddingSpace
from apps.sources.spaces.mirroring import MIRROR, RECONCILE
from apps.sources.spaces.removal import DROP_INDEX
from apps.sources.spaces.state import Status, request
from apps.sources.stores import index_name, store_of


def rebuild_local_indexes_now() -> None:
    """A store on a server is left to the workers, since the backup's source may still be using it."""
    has_server = EmbeddingSpace.objects.exclude(url="").exists()
    kinds = [REBUILD] if has_server else [REBUILD, RECONCILE, MIRROR]
    wanted = {"tenant": current_tenant().id, "kind__in": [kind.name for kind in kinds]}
    while run_next(Queue.INDEXING, only=wanted):
        pass


@transaction.atomic
def keep_outside_indexes() -> None:
    """Calls off their removal, which was promised when this tenant was deleted or replaced."""
    names = [index_name(space) for space in EmbeddingSpace.objects.all()]
    with outside_tenants():
        for job in Job.objects.filter(kind=DROP_INDEX.name, payload__name__in=names).select_for_update():
            forget_credential(job.payload["credential"])
            job.delete()


def _rebuild() -> None:
    for space in EmbeddingSpace.objects.filter(prepared=True).exclude(status=Status.RETIRED):
        if space.is_mirrored:
            with transaction.atomic():
                request(RECONCILE, space)
        else:
            store_of(space).create()


REBUILD = JobKind("spaces.rebuild", Queue.INDEXING, _rebuild)
