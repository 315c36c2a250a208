"""What was revoked or erased since a backup was made. Only what the restore replaces can say."""

from collections.abc import Collection
from itertools import chain
from uuid import UUID

from django.db import DatabaseError, transaction

from apps.common.tenancy import enter_tenant, outside_tenants
from apps.conversations.models import Customer
from apps.operations.models import Erasure
from apps.tenants.access import SYSTEM
from apps.tenants.keys import revoke_key
from apps.tenants.models import ApiKey, Tenant


def revoked_keys() -> list[UUID]:
    return list(ApiKey.objects.exclude(revoked_at=None).values_list("id", flat=True))


def revoke_again(keys: Collection[UUID]) -> None:
    """Call it in the transaction that brings them back, so that they never work."""
    for key in ApiKey.objects.filter(id__in=keys, revoked_at=None).select_related("tenant"):
        with enter_tenant(key.tenant) if key.tenant else outside_tenants():
            revoke_key(key, actor=SYSTEM)


def warnings_for(restored: Collection[Tenant], set_aside: Collection[Tenant]) -> list[str]:
    """Customers are named and not erased again, since undoing an erasure may be what the restore is for."""
    before = {tenant.id: tenant for tenant in set_aside}
    warnings, unknown = [], []
    for tenant in restored:
        back = _erased_but_back(before[tenant.id], tenant) if tenant.id in before else None
        if back is None:
            unknown.append(tenant.slug)
        elif back:
            warnings.append(
                f"Customers of {tenant.slug} who were erased are back, and this list is not kept. Run "
                f"`tenet customer erase --tenant {tenant.slug} --id ID` for each: {', '.join(map(str, back))}"
            )
    if unknown:
        warnings.append(
            f"Tenet cannot tell what was revoked or erased in {', '.join(unknown)} since the backup. "
            "Revoke those keys and erase those customers again."
        )
    if restored:
        warnings.append("Members, their roles and invitations are as they were in the backup. Check them.")
    return warnings


def _erased_but_back(before: Tenant, now: Tenant) -> list[UUID] | None:
    try:
        with transaction.atomic():
            with enter_tenant(before):
                erased = set(chain.from_iterable(Erasure.objects.values_list("customer_ids", flat=True)))
            with enter_tenant(now):
                return sorted(Customer.objects.filter(id__in=erased).values_list("id", flat=True))
    except DatabaseError:  # Its being broken may be why it was replaced.
        return None
