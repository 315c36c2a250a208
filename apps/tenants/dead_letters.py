"""Staff's view of the jobs that were given up."""

from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from apps.common.tenancy import tenant_id_or_none
from apps.jobs.models import Job
from apps.jobs.outbox import wake
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize


def visible_dead_letters(actor: Actor) -> QuerySet[Job]:
    tenant_id = tenant_id_or_none()
    authorize(actor, Permission.MANAGE_JOBS if tenant_id else Permission.MANAGE_PLATFORM)
    return Job.objects.filter(tenant=tenant_id, dead_at__isnull=False).order_by("-dead_at")


@transaction.atomic
def replay(job: Job, *, actor: Actor) -> None:
    if visible_dead_letters(actor).filter(id=job.id).update(dead_at=None, attempts=0, due_at=Now()):
        audit.record("job.replayed", job, actor=actor)
        transaction.on_commit(partial(wake, job.queue))


@transaction.atomic
def discard(job: Job, *, actor: Actor) -> None:
    deleted, _ = visible_dead_letters(actor).filter(id=job.id).delete()
    if deleted:
        audit.record("job.discarded", job, actor=actor)
