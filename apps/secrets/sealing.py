"""Encrypts a row's value, bound to that row and to the current tenant."""

from apps.common.cipher import Sealed, keyring
from apps.common.tenancy import tenant_id_or_none
from apps.secrets.models import StoredSecret


def seal(secret: StoredSecret, value: str) -> None:
    sealed = keyring().seal(value, owner=_owner(secret))
    secret.key_id, secret.ciphertext = sealed.key_id, sealed.ciphertext


def unseal(secret: StoredSecret) -> str:
    return keyring().open(Sealed(secret.key_id, bytes(secret.ciphertext)), owner=_owner(secret))


def _owner(secret: StoredSecret) -> str:
    return f"{tenant_id_or_none() or 'platform'}/{secret.id}"
