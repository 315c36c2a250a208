from django.db.models import QuerySet

from apps.common.tenancy import tenant_id_or_none
from apps.tenants.access import Actor, authorize, managing_permission
from apps.tenants.models import Event


def raise_event(name: str, summary: str, /, **data: object) -> Event:
    """Call it in the transaction of the change."""
    return Event.objects.create(tenant_id=tenant_id_or_none(), name=name, summary=summary, data=data)


def visible_events(actor: Actor) -> QuerySet[Event]:
    authorize(actor, managing_permission())
    return Event.objects.filter(tenant=tenant_id_or_none())
