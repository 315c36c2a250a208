"""Limits on guessing, and on making Tenet send email."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import ngettext

from apps.common.database.connections import lock_until_commit
from apps.common.errors import RateLimited
from apps.tenants.models import Attempt


@dataclass(frozen=True)
class Limit:
    name: str
    tries: int
    minutes: int

    def on(self, *subject: object) -> "Allowance":
        # Keyed, because people type passwords into the box for their email address.
        digest = salted_hmac(f"tenet.throttle.{self.name}", ascii(subject), algorithm="sha256").hexdigest()
        return Allowance(self, digest)


@dataclass(frozen=True)
class Allowance:
    limit: Limit
    digest: str


@transaction.atomic
def spend(*allowances: Allowance) -> list[Attempt]:
    """Count one try against each of them, or raise `RateLimited` and count none."""
    now = timezone.now()
    lock_until_commit("throttle")
    Attempt.objects.filter(expires_at__lte=now).delete()
    for each in allowances:
        tries = Attempt.objects.filter(digest=each.digest).order_by("-expires_at")
        if blocking := tries[each.limit.tries - 1 :].first():
            raise RateLimited(_wait_for(blocking.expires_at - now), resets_at=blocking.expires_at)
    return Attempt.objects.bulk_create(
        Attempt(digest=each.digest, expires_at=now + timedelta(minutes=each.limit.minutes))
        for each in allowances
    )


@contextmanager
def guessing(*allowances: Allowance) -> Iterator[None]:
    """Counts a guess before it is checked, so that parallel ones cannot slip by, and forgets a right one.

    Use it outside any transaction, which would roll the count back with the wrong guess.
    """
    counted = spend(*allowances)
    yield
    Attempt.objects.filter(id__in=[attempt.id for attempt in counted]).delete()


def _wait_for(wait: timedelta) -> str:
    minutes = math.ceil(wait.total_seconds() / 60)
    return ngettext(
        "There have been too many attempts. Try again in %(minutes)d minute.",
        "There have been too many attempts. Try again in %(minutes)d minutes.",
        minutes,
    ) % {"minutes": minutes}
