from collections.abc import Callable

from django.db import transaction
from django.db.models import QuerySet

from apps.common.tenancy import tenant_id_or_none
from apps.tenants.access import Actor, authorize, managing_permission
from apps.tenants.models import Event

event_listeners: list[Callable[[Event], None]] = []
"""Each hears of a tenant's events, inside that tenant and in the event's own transaction."""


@transaction.atomic(savepoint=False)
def raise_event(name: str, summary: str, /, **data: object) -> Event:
    """Call it in the transaction of the change. Webhooks carry it out, so give it no customer's words."""
    event = Event.objects.create(tenant_id=tenant_id_or_none(), name=name, summary=summary, data=data)
    for listener in event_listeners if event.tenant_id else ():
        listener(event)
    return event


def visible_events(actor: Actor) -> QuerySet[Event]:
    authorize(actor, managing_permission())
    return Event.objects.filter(tenant=tenant_id_or_none())
