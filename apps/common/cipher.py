"""AES-256-GCM, under keys derived from the installation's secret keys."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings

from apps.common.errors import Unavailable

_NONCE_BYTES = 12


class SecretUnavailable(Unavailable):
    """Its message says what to fix, and never holds the value."""

    code = "secret-unavailable"


@dataclass(frozen=True)
class Sealed:
    key_id: str
    ciphertext: bytes


class Keyring:
    """Seals with the current key, and opens with any. A value opens only for the `owner` that sealed it."""

    def __init__(self, current: str, old: Sequence[str] = ()) -> None:
        self.current_id = _key_id(current)
        self._ciphers = {_key_id(key): AESGCM(_derive(key, b"encryption", 32)) for key in [current, *old]}

    def has(self, key_id: str) -> bool:
        return key_id in self._ciphers

    def seal(self, value: str, *, owner: str) -> Sealed:
        nonce = os.urandom(_NONCE_BYTES)
        encrypted = self._ciphers[self.current_id].encrypt(nonce, value.encode(), owner.encode())
        return Sealed(self.current_id, nonce + encrypted)

    def open(self, sealed: Sealed, *, owner: str) -> str:
        if sealed.key_id not in self._ciphers:
            raise SecretUnavailable(
                "The stored secret was encrypted under another TENET_SECRET_KEY. "
                "Add that key to TENET_OLD_SECRET_KEYS, or replace the secret's value."
            )
        nonce, encrypted = sealed.ciphertext[:_NONCE_BYTES], sealed.ciphertext[_NONCE_BYTES:]
        try:
            return self._ciphers[sealed.key_id].decrypt(nonce, encrypted, owner.encode()).decode()
        except (InvalidTag, ValueError):
            raise SecretUnavailable(
                "The stored secret is damaged, or was copied from elsewhere. Replace its value."
            ) from None


def keyring() -> Keyring:
    return _keyring_of(settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)


@lru_cache(maxsize=1)
def _keyring_of(current: str, *old: str) -> Keyring:
    return Keyring(current, old)


def _key_id(key: str) -> str:
    return _derive(key, b"key id", 8).hex()


def _derive(key: str, purpose: bytes, length: int) -> bytes:
    return HKDF(SHA256(), length, salt=b"tenet secret store", info=purpose).derive(os.fsencode(key))
