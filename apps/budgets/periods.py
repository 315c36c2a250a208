"""Days and months, in UTC."""

from datetime import UTC, date, datetime, time, timedelta

from django.db import models
from django.utils.translation import gettext_lazy as _


class Period(models.TextChoices):
    DAY = "day", _("Day")
    MONTH = "month", _("Month")


def today() -> date:
    return datetime.now(UTC).date()


def first_day(period: str, day: date) -> date:
    return day if period == Period.DAY else day.replace(day=1)


def end_of(period: str, day: date) -> datetime:
    ahead = first_day(period, day) + timedelta(days=1 if period == Period.DAY else 31)
    return datetime.combine(first_day(period, ahead), time(), UTC)
