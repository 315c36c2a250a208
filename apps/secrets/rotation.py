"""Re-encrypts stored secrets under the current key. Each commits alone, so a stopped run can resume."""

from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction

from apps.common.cipher import SecretUnavailable, keyring
from apps.common.tenancy import enter_tenant, outside_tenants
from apps.secrets.models import StoredSecret
from apps.secrets.sealing import seal, unseal
from apps.tenants import audit
from apps.tenants.access import Actor
from apps.tenants.lifecycle import visible_tenants
from apps.tenants.login.seeds import reencrypt_seed
from apps.tenants.models import SecondFactor


@dataclass
class Rotation:
    reencrypted: int = 0
    failures: list[str] = field(default_factory=list)


def rotate_everything(*, actor: Actor) -> Rotation:
    rotation = Rotation()
    tenants = list(visible_tenants(actor))
    with outside_tenants():
        _rotate_here("platform", rotation, actor)
        _rotate_second_factors(rotation)
    for tenant in tenants:
        with enter_tenant(tenant):
            _rotate_here(tenant.slug, rotation, actor)
    return rotation


def _rotate_here(owner: str, rotation: Rotation, actor: Actor) -> None:
    for secret_id, label in StoredSecret.objects.exclude(key_id=keyring().current_id).values_list(
        "id", "label"
    ):
        try:
            rotation.reencrypted += _reencrypt(secret_id, actor)
        except SecretUnavailable as error:
            rotation.failures.append(f"{owner}, {label!r}: {error}")


def _rotate_second_factors(rotation: Rotation) -> None:
    for factor in SecondFactor.objects.exclude(key_id=keyring().current_id).select_related("user"):
        try:
            rotation.reencrypted += reencrypt_seed(factor.user)
        except SecretUnavailable:
            rotation.failures.append(
                f"The second factor of {factor}: add the key that encrypted it to TENET_OLD_SECRET_KEYS, "
                "or run `tenet user reset-two-factor`."
            )


@transaction.atomic
def _reencrypt(secret_id: UUID, actor: Actor) -> bool:
    # Read again under a lock, or a value replaced meanwhile would be overwritten with the old one.
    secret = StoredSecret.objects.select_for_update().filter(id=secret_id).first()
    if secret is None or secret.key_id == keyring().current_id:
        return False
    seal(secret, unseal(secret))
    secret.save(update_fields=["key_id", "ciphertext"])
    audit.record("secret.reencrypted", secret, actor=actor)
    return True
