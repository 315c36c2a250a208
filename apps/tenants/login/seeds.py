"""The secret that an authenticator app shares with Tenet. Django-otp's own devices store it unencrypted."""

import base64
import re
import secrets
from urllib.parse import quote, urlencode, urlsplit

from django.conf import settings
from django.db import transaction
from django_otp.oath import TOTP

from apps.common.cipher import Sealed, keyring
from apps.tenants.models import SecondFactor, User

_SEED_BYTES = 20


def new_seed() -> str:
    return base64.b32encode(secrets.token_bytes(_SEED_BYTES)).decode()


def seal_seed(user: User, seed: str) -> Sealed:
    return keyring().seal(seed, owner=f"second factor/{user.id}")


def open_seed(user: User, key_id: str, ciphertext: bytes | memoryview) -> str:
    return keyring().open(Sealed(key_id, bytes(ciphertext)), owner=f"second factor/{user.id}")


@transaction.atomic
def reencrypt_seed(user: User) -> bool:
    stale = SecondFactor.objects.filter(user=user).exclude(key_id=keyring().current_id)
    factor = stale.select_for_update().first()
    if factor:
        sealed = seal_seed(user, open_seed(user, factor.key_id, factor.ciphertext))
        stale.update(key_id=sealed.key_id, ciphertext=sealed.ciphertext)
    return factor is not None


def step_of(code: str, seed: str, *, after: int = -1) -> int | None:
    """The time step that `code` belongs to, allowing for a clock that is one step out."""
    totp = TOTP(base64.b32decode(seed))
    if re.fullmatch(r"[0-9]{6}", code):
        totp.time = totp.time  # Stops its clock, so that the step cannot change between the two calls.
        if totp.verify(int(code), tolerance=1, min_t=after + 1):
            return int(totp.t())
    return None


def address_for_app(user: User, seed: str) -> str:
    """What the QR code holds."""
    issuer = f"Tenet ({urlsplit(settings.TENET_PUBLIC_URL).hostname})".replace(":", "")
    query = urlencode({"secret": seed, "issuer": issuer}, quote_via=quote)
    return f"otpauth://totp/{quote(issuer)}:{quote(user.email, safe='@')}?{query}"
