from typing import Any

from django.db.models import Model, QuerySet

from apps.common.tenancy import tenant_id_or_none
from apps.tenants.access import Actor, authorize, managing_permission
from apps.tenants.models import AuditEvent


def record(action: str, target: Model, *, actor: Actor, label: str = "", **details: Any) -> None:
    """Call it in the transaction of the change. Give a `label` where the target's name is customer text."""
    AuditEvent.objects.create(
        tenant_id=tenant_id_or_none(),
        action=action,
        actor_kind=actor.kind,
        actor_id=actor.id,
        actor=actor.label,
        target_id=str(target.pk),
        target=label or str(target),
        details=details,
    )


def visible_events(actor: Actor) -> QuerySet[AuditEvent]:
    authorize(actor, managing_permission())
    return AuditEvent.objects.filter(tenant=tenant_id_or_none())
