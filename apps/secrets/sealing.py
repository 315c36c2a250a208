"""Encrypts a row's value, bound to that row and to the current tenant."""

from django.conf import settings

from apps.common.tenancy import tenant_id_or_none
from apps.secrets.cipher import Keyring, Sealed
from apps.secrets.models import StoredSecret


def keyring() -> Keyring:
    return Keyring(settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS)


def seal(secret: StoredSecret, value: str) -> None:
    sealed = keyring().seal(value, owner=_owner(secret))
    secret.key_id, secret.ciphertext = sealed.key_id, sealed.ciphertext


def unseal(secret: StoredSecret) -> str:
    return keyring().open(Sealed(secret.key_id, bytes(secret.ciphertext)), owner=_owner(secret))


def _owner(secret: StoredSecret) -> str:
    return f"{tenant_id_or_none() or 'platform'}/{secret.id}"
