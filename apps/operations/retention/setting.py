"""Reading and changing a tenant's periods."""

from collections.abc import Mapping
from typing import Literal

from django.db import transaction
from django.utils.translation import gettext as _

from apps.common.errors import InvalidInput
from apps.policies.models import Retention
from apps.policies.periods import Kept
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize

Period = int | Literal["default"]
DEFAULT: Literal["default"] = "default"
MOST_DAYS = 36_500
# So that whoever shortens it cannot hide what they have just done.
_FEWEST_DAYS = {Kept.AUDIT_LOG: 30}


def visible_retention(actor: Actor) -> Retention:
    authorize(actor, Permission.MANAGE_TENANT)
    return Retention.objects.first() or Retention()


def periods_of(retention: Retention) -> dict[str, Period]:
    return {kept.value: getattr(retention, kept) or DEFAULT for kept in Kept}


def fewest_days(kept: Kept) -> int:
    return _FEWEST_DAYS.get(kept, 1)


@transaction.atomic
def set_retention(changes: Mapping[str, Period], *, actor: Actor) -> Retention:
    """It deletes nothing itself. The next daily jobs do, so until then it can be undone."""
    authorize(actor, Permission.MANAGE_TENANT)
    retention = Retention.objects.select_for_update().get_or_create(id=1)[0]
    before = periods_of(retention)
    for name, period in changes.items():
        setattr(retention, Kept(name), None if period == DEFAULT else _checked(Kept(name), period))
    if changed := {name: period for name, period in changes.items() if period != before[name]}:
        retention.save()
        audit.record("retention.changed", retention, actor=actor, periods=changed)
    return retention


def _checked(kept: Kept, days: object) -> int:
    if type(days) is not int or not fewest_days(kept) <= days <= MOST_DAYS:
        raise InvalidInput(
            _('%(name)s must be a whole number of days from %(fewest)s to %(most)s, or "default".')
            % {"name": kept.value, "fewest": fewest_days(kept), "most": f"{MOST_DAYS:,}"}
        )
    return days
