"""When the tenant's staff are at the desk."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime
from zoneinfo import ZoneInfo

from django.db import transaction
from django.utils import timezone

from apps.common.errors import InvalidInput
from apps.common.zones import time_zones
from apps.desk.models import BusinessHours
from apps.desk.schedule import WEEKDAYS, Availability, Schedule, Span
from apps.tenants import audit
from apps.tenants.access import Actor, Permission, authorize

MAX_SPANS_A_DAY = 8
MAX_CLOSED_DATES = 366


def availability(at: datetime | None = None) -> Availability:
    hours = BusinessHours.objects.first()
    if hours is None:
        return Availability(is_open=True)
    return Schedule(ZoneInfo(hours.time_zone), hours.week, hours.closed_dates).at(at or timezone.now())


def is_away() -> bool:
    return not availability().is_open


@transaction.atomic
def set_hours(
    time_zone: str, week: Mapping[str, Sequence[str]], closed_dates: Collection[date] = (), *, actor: Actor
) -> BusinessHours:
    """A weekday that `week` leaves out is closed."""
    authorize(actor, Permission.MANAGE_TENANT)
    if time_zone not in time_zones():
        raise InvalidInput(f"{time_zone[:60]!r} is not the name of a time zone, such as Europe/Berlin.")
    for day, spans in week.items():
        if day not in WEEKDAYS:
            raise InvalidInput(f"{day[:40]!r} is not a weekday. Use {', '.join(WEEKDAYS)}.")
        if len(spans) > MAX_SPANS_A_DAY:
            raise InvalidInput(f"There are {len(spans)} spans on {day}; the limit is {MAX_SPANS_A_DAY}.")
    if len(closed_dates) > MAX_CLOSED_DATES:
        raise InvalidInput(f"There are {len(closed_dates)} closed dates; the limit is {MAX_CLOSED_DATES}.")
    fields = {
        "time_zone": time_zone,
        "week": {day: [*map(str, sorted({*map(Span.parse, week.get(day, ()))}))] for day in WEEKDAYS},
        "closed_dates": sorted(set(closed_dates)),
    }
    hours, _ = BusinessHours.objects.update_or_create(id=1, defaults=fields)
    audit.record("hours.set", hours, actor=actor, week=hours.week)
    return hours


@transaction.atomic
def clear_hours(*, actor: Actor) -> None:
    authorize(actor, Permission.MANAGE_TENANT)
    if hours := BusinessHours.objects.first():
        audit.record("hours.cleared", hours, actor=actor)
        hours.delete()
