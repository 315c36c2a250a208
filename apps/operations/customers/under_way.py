"""Work that may have read a customer's rows before they went, and may still write what it read."""

from django.db.models.functions import Now

from apps.budgets.models import Reservation
from apps.common.tenancy import current_tenant
from apps.inference.models import IdempotentRequest
from apps.jobs.models import Job
from apps.operations.customers.clues import ids_of


def work_under_way(*, apart_from: str) -> set[str]:
    """A name for each running job, model call and repeatable request. A killed process's all lapse."""
    jobs = Job.objects.filter(tenant=current_tenant().id)
    running = jobs.filter(leased_until__gt=Now()).exclude(kind=apart_from)
    calls = Reservation.objects.filter(job_id__in=jobs.filter(due_at__gt=Now()).values("id"))
    requests = IdempotentRequest.objects.filter(status=None, expires_at__gt=Now())
    return ids_of(running, "lease") | ids_of(calls) | ids_of(requests)
