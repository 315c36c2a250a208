from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.utils.translation import gettext as _

from apps.budgets.periods import today
from apps.common.errors import InvalidInput

USUAL_DAYS = 30
MAX_DAYS = 366
_EARLIEST, _LATEST = date(2000, 1, 1), date(2999, 12, 31)


@dataclass(frozen=True)
class Period:
    """Days in UTC. Both ends are included."""

    since: date
    until: date

    @classmethod
    def of(cls, since: date | None = None, until: date | None = None, *, days: int = USUAL_DAYS) -> "Period":
        """With no `until` it ends today, and with no `since` it is `days` long."""
        until = until or today()
        if not all(_EARLIEST <= day <= _LATEST for day in (since or until, until)):
            raise InvalidInput(_("A date must be in the years 2000 to 2999."))
        period = cls(since or until - timedelta(days=days - 1), until)
        if period.since > period.until:
            raise InvalidInput(_("The period ends before it begins."))
        if (period.until - period.since).days >= MAX_DAYS:
            raise InvalidInput(_("A period can be at most %(days)s days long.") % {"days": MAX_DAYS})
        return period

    @property
    def days(self) -> list[date]:
        return [self.since + timedelta(days=n) for n in range((self.until - self.since).days + 1)]

    @property
    def moments(self) -> tuple[datetime, datetime]:
        return datetime.combine(self.since, time.min, UTC), datetime.combine(self.until, time.max, UTC)
