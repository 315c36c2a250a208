"""Checking, changing and resetting one's own password."""

from contextlib import suppress
from uuid import UUID

from django.conf import settings
from django.contrib.auth import authenticate
from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.utils.translation import gettext as _

from apps.common.errors import NotFound, RateLimited, Unauthenticated, Unavailable
from apps.common.lookup import find
from apps.common.mail import can_send_mail, send_mail
from apps.jobs.outbox import JobKind, Queue
from apps.tenants import audit
from apps.tenants.access import Actor
from apps.tenants.models import User
from apps.tenants.throttle import Limit, guessing, spend
from apps.tenants.users import clean_email, set_password

# One address runs out long before the account does, so a single stranger cannot lock its owner out.
BY_ACCOUNT_AND_ADDRESS = Limit("password.pair", tries=5, minutes=15)
BY_ACCOUNT = Limit("password.account", tries=20, minutes=15)
BY_ADDRESS = Limit("password.address", tries=50, minutes=15)
RESETS_BY_ACCOUNT = Limit("reset.account", tries=3, minutes=60)
RESETS_BY_ADDRESS = Limit("reset.address", tries=20, minutes=60)


def check_password(email: str, password: str, *, address: str) -> User:
    email = email.strip().lower()
    # With the stored hash as part of it, a new password starts a new count.
    account = (email, User.objects.filter(email=email).values_list("password", flat=True).first())
    with guessing(
        BY_ACCOUNT_AND_ADDRESS.on(account, address), BY_ACCOUNT.on(account), BY_ADDRESS.on(address)
    ):
        user = authenticate(username=email, password=password)
        if not isinstance(user, User):
            raise Unauthenticated(_("The email address or the password is wrong."))
        return user


def confirm_password(user: User, password: str, *, address: str) -> None:
    try:
        check_password(user.email, password, address=address)
    except Unauthenticated:
        raise Unauthenticated(_("That is not your current password.")) from None


def change_password(user: User, current: str, new: str, *, address: str) -> None:
    confirm_password(user, current, address=address)
    with transaction.atomic():
        set_password(user, new)
        audit.record("user.password_changed", user, actor=Actor.of(user))


@transaction.atomic
def request_reset(email: str, *, address: str) -> None:
    """Does the same work whether or not there is such a user. Only the job looks."""
    if not can_send_mail():
        raise Unavailable(_("This installation sends no email. Ask its operator for a new password."))
    email = clean_email(email)
    spend(RESETS_BY_ADDRESS.on(address))
    with suppress(RateLimited):
        spend(RESETS_BY_ACCOUNT.on(email))
        SEND_RESET.enqueue({"email": email})


def user_to_reset(user_id: UUID, token: str) -> User:
    """The token is signed, not stored. It dies after an hour, a new password or a login."""
    with suppress(NotFound):
        user = find(User.objects.filter(is_active=True), user_id)
        if default_token_generator.check_token(user, token):
            return user
    raise NotFound(_("This link has expired or has been used. Ask for a new one."))


@transaction.atomic
def finish_reset(user_id: UUID, token: str, password: str) -> None:
    """Logs nobody in and leaves the second factor alone, so a mailbox is not a way round it."""
    User.objects.select_for_update(no_key=True).get(id=user_to_reset(user_id, token).id)
    user = user_to_reset(user_id, token)  # Again under the lock, so that a link works once.
    set_password(user, password)
    audit.record("user.password_reset", user, actor=Actor.of(user))


def _send_reset(email: str) -> None:
    # Whoever reads an unconfirmed address may not be the person who has the account.
    user = User.objects.filter(email=email, is_active=True, email_confirmed=True).first()
    if user is None:
        return
    link = f"{settings.TENET_PUBLIC_URL}/admin/reset/{user.id}/{default_token_generator.make_token(user)}/"
    text = _(
        "To choose a new password for Tenet, open this link within an hour:\n\n%(link)s\n\n"
        "If you did not ask for it, ignore this email. Your password has not changed."
    )
    send_mail(user.email, _("Reset your Tenet password"), text % {"link": link})


SEND_RESET = JobKind("user.send_reset", Queue.SENDS, _send_reset)
