"""When a weekly timetable is open, by the clocks of one time zone."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from apps.common.errors import InvalidInput

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = timedelta(days=1)
_SPAN = re.compile(r"\s*([0-9]{1,2})(?::([0-5][0-9]))?\s*[-–]\s*([0-9]{1,2})(?::([0-5][0-9]))?\s*")


@dataclass(frozen=True)
class Availability:
    is_open: bool
    opens_at: datetime | None = None
    """While closed, the next opening, if there is one."""


@dataclass(frozen=True, order=True)
class Span:
    """From a day's midnight. One that ends before it starts runs into the next day."""

    start: timedelta
    end: timedelta

    @classmethod
    def parse(cls, text: str) -> "Span":
        if found := _SPAN.fullmatch(text):
            numbers = [int(part or 0) for part in found.groups()]
            start, end = (timedelta(hours=numbers[at], minutes=numbers[at + 1]) for at in (0, 2))
            # Whoever writes "9-5" means the afternoon, not a shift of 20 hours.
            is_clear = start < end or (start > end and len(found[3]) == 2)
            if is_clear and start < _DAY and end <= _DAY:
                return cls(start, end)
        raise InvalidInput(f"{text[:40]!r} is not a span of 24-hour times, such as 09:00-17:00.")

    def __str__(self) -> str:
        minutes = (int(edge.total_seconds()) // 60 for edge in (self.start, self.end))
        return "-".join(f"{count // 60:02}:{count % 60:02}" for count in minutes)


@dataclass(frozen=True)
class Schedule:
    zone: ZoneInfo
    week: Mapping[str, Sequence[str]]
    closed_dates: Collection[date]

    def at(self, moment: datetime) -> Availability:
        for opens, closes in self._openings(moment.astimezone(self.zone).date() - _DAY):
            if moment < closes:
                return Availability(True) if opens <= moment else Availability(False, opens)
        return Availability(False)

    def _openings(self, first: date) -> Iterator[tuple[datetime, datetime]]:
        closed = set(self.closed_dates)
        for offset in range(7 * (len(closed) + 2)):  # Each closed date can put the opening off by a week.
            day = first + offset * _DAY
            spans = () if day in closed else self.week.get(WEEKDAYS[day.weekday()], ())
            midnight = datetime.combine(day, time(), self.zone)
            for span in sorted(map(Span.parse, spans)):
                end = span.end if span.end > span.start else span.end + _DAY
                # Sums in a zone follow its clocks, and only UTC compares rightly when those change.
                yield (midnight + span.start).astimezone(UTC), (midnight + end).astimezone(UTC)
