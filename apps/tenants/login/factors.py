"""A user's second factor: an authenticator app, and recovery codes for when it is lost."""

import base64
import hashlib
import re
import secrets
import textwrap
import unicodedata

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.common.cipher import SecretUnavailable
from apps.common.errors import Conflict, InvalidInput, Unauthenticated
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize
from apps.tenants.login.seeds import open_seed, seal_seed, step_of
from apps.tenants.models import SecondFactor, User
from apps.tenants.throttle import Limit, guessing

CODES_BY_ACCOUNT = Limit("code.account", tries=5, minutes=15)
CODES_BY_ADDRESS = Limit("code.address", tries=50, minutes=15)
RECOVERY_CODES = 10


@transaction.atomic
def enrol(user: User, seed: str, code: str) -> list[str]:
    """Gives the recovery codes. The user's other sessions end, since they never gave a code."""
    step = step_of(_plain(code), seed)
    if step is None:
        raise InvalidInput(_("That code is wrong. Check that your phone's clock is right, and try the next."))
    now = timezone.now()
    if not User.objects.filter(id=user.id, two_factor_since=None).update(two_factor_since=now):
        raise Conflict(_("Two-factor login is already on."))
    user.two_factor_since = now
    sealed = seal_seed(user, seed)
    SecondFactor.objects.create(user=user, key_id=sealed.key_id, ciphertext=sealed.ciphertext, last_step=step)
    audit.record("user.two_factor_enabled", user, actor=Actor.of(user))
    return _new_recovery_codes(user)


def check_code(user: User, code: str, *, address: str) -> None:
    """Takes the app's code or a recovery code, and either only once."""
    account = CODES_BY_ACCOUNT.on(user.id, user.two_factor_since)
    with guessing(account, CODES_BY_ADDRESS.on(address)), transaction.atomic():
        factor = SecondFactor.objects.select_for_update().filter(user=user).first()
        if not (factor and (_use_recovery_code(factor, user, code) or _use_app_code(factor, user, code))):
            raise Unauthenticated(_("That code is wrong, or has been used."))


def recovery_codes_left(user: User) -> int:
    return sum(len(factor.recovery_digests) for factor in SecondFactor.objects.filter(user=user))


def renew_recovery_codes(user: User, code: str, *, address: str) -> list[str]:
    check_code(user, code, address=address)
    with transaction.atomic():
        audit.record("user.recovery_codes_renewed", user, actor=Actor.of(user))
        return _new_recovery_codes(user)


def turn_off(user: User, code: str, *, address: str) -> None:
    """Allowed under a rule too, to move to a new phone: nothing opens until the user enrols again."""
    check_code(user, code, address=address)
    _remove(user, "user.two_factor_disabled", Actor.of(user))


def reset_second_factor(user: User, *, actor: Actor) -> None:
    """For someone who has lost both the app and the recovery codes."""
    authorize(actor, Permission.MANAGE_PLATFORM)
    if user.id == actor.id:
        raise Conflict("Change your own second factor on your account page, which asks for a code.")
    if user.has_two_factor:
        _remove(user, "user.two_factor_reset", actor)


@transaction.atomic
def _remove(user: User, action: str, actor: Actor) -> None:
    user.two_factor_since = None
    user.save(update_fields=["two_factor_since"])
    SecondFactor.objects.filter(user=user).delete()
    audit.record(action, user, actor=actor)


def _use_app_code(factor: SecondFactor, user: User, code: str) -> bool:
    try:
        seed = open_seed(user, factor.key_id, factor.ciphertext)
    except SecretUnavailable:
        raise SecretUnavailable(
            _("Your app's codes cannot be checked, because the server's key changed. Use a recovery code.")
        ) from None
    step = step_of(_plain(code), seed, after=factor.last_step)
    if step is not None:
        factor.last_step = step
        factor.save(update_fields=["last_step"])
    return step is not None


def _use_recovery_code(factor: SecondFactor, user: User, code: str) -> bool:
    if (digest := _digest(user, code)) not in factor.recovery_digests:
        return False
    factor.recovery_digests.remove(digest)
    factor.save(update_fields=["recovery_digests"])
    audit.record("user.recovery_code_used", user, actor=Actor.of(user), left=len(factor.recovery_digests))
    return True


def _new_recovery_codes(user: User) -> list[str]:
    drawn = [base64.b32encode(secrets.token_bytes(10)).decode().lower() for _each in range(RECOVERY_CODES)]
    SecondFactor.objects.filter(user=user).update(recovery_digests=[_digest(user, code) for code in drawn])
    return ["-".join(textwrap.wrap(code, 4)) for code in drawn]


def _digest(user: User, code: str) -> str:
    # A code is 80 random bits, so it needs no slow hash. With no key in it, it outlives a lost one.
    return hashlib.sha256(f"{user.id}/{_plain(code)}".encode()).hexdigest()


def _plain(code: str) -> str:
    """Without the spaces and hyphens that apps show, or the wide digits that some keyboards type."""
    return re.sub(r"[\s-]", "", unicodedata.normalize("NFKC", code)).lower()
