from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from apps.conversations.wording import Wording
from apps.desk.models import BusinessHours
from apps.desk.schedule import WEEKDAYS, Schedule
from apps.tenants.models import Role
from tests.desk.steps import hand_off, said

OFFICE = {day: ["09:00-12:00", "13:00-17:00"] for day in WEEKDAYS[:5]}
NIGHTS = {"saturday": ["22:00-06:00"]}


# Berlin's clocks go forward on 29 March 2026, and back on 25 October.
@pytest.mark.parametrize(
    ("week", "moment", "opens"),
    [
        (OFFICE, "2026-03-27T08:00Z", "now"),
        (OFFICE, "2026-03-27T11:00Z", "2026-03-27T12:00Z"),
        (OFFICE, "2026-03-27T16:00Z", "2026-03-30T07:00Z"),
        (OFFICE, "2026-10-23T15:00Z", "2026-10-26T08:00Z"),
        (OFFICE, "2026-12-25T10:00Z", "2026-12-28T08:00Z"),
        (NIGHTS, "2026-03-29T03:59Z", "now"),
        (NIGHTS, "2026-03-29T04:00Z", "2026-04-04T20:00Z"),
        (NIGHTS, "2026-10-25T04:59Z", "now"),
        ({"sunday": ["00:00-24:00"]}, "2026-10-25T22:59Z", "now"),
        ({"sunday": ["02:30-08:00"]}, "2026-03-29T00:00Z", "2026-03-29T01:30Z"),
        ({"friday": ["09:00-10:00"]}, "2026-12-18T12:00Z", "2027-01-08T08:00Z"),
        ({}, "2026-03-27T08:00Z", None),
    ],
)
def test_hours_follow_the_zones_clocks(week, moment, opens):
    schedule = Schedule(ZoneInfo("Europe/Berlin"), week, [date(2026, 12, 25), date(2027, 1, 1)])
    found = schedule.at(datetime.fromisoformat(moment))
    assert found.is_open is (opens == "now")
    assert found.opens_at == (None if opens in ("now", None) else datetime.fromisoformat(opens))


def test_a_handoff_says_that_the_team_is_away_only_while_it_is(in_acme):
    def told():
        return said(hand_off().conversation, "assistant")

    assert not in_acme.api.call("PUT", "/business-hours", {"time_zone": "UTC", "week": {}}).json()["is_open"]
    assert told() == [f"{Wording.PERSON_REQUESTED} {Wording.AWAY}"]
    in_acme.api.delete("/business-hours")
    assert told() == [str(Wording.PERSON_REQUESTED)]
    assert in_acme.api.get("/business-hours").json()["is_open"]


def test_bad_hours_are_refused_with_the_cause(acme):
    spans = ["9-5", "25:00-26:00", "09:00", "09:00-09:00", "09:60-17:00", "9am-5pm"]
    cases = [({"week": {"monday": [span]}}, span) for span in spans]
    cases += [({"time_zone": "../UTC"}, "time zone"), ({"week": {"mon": []}}, "weekday")]
    for fields, cause in [*cases, ({"closed_dates": ["25/12"]}, "closed_dates")]:
        response = acme.api.call("PUT", "/business-hours", {"time_zone": "UTC", "week": {}} | fields)
        assert response.status_code == 422 and cause in response.text


def test_the_console_sets_and_removes_hours(in_acme):
    console, path = in_acme.console_as(Role.ADMIN), in_acme.console_path("hours/")
    form = {"time_zone": "Asia/Tokyo", "monday": "13 – 17:30, 9:00-12", "closed_dates": "2030-01-01"}
    refused = console.post(path, form | {"friday": "9-5", "closed_dates": "1 May"})
    assert set(refused.context["form"].errors) == {"friday", "closed_dates"}
    assert "09:00-12:00, 13:00-17:30" in console.post(path, form, follow=True).text
    assert BusinessHours.objects.get().closed_dates == [date(2030, 1, 1)]
    console.post(path, {"clear": "1"})
    assert not BusinessHours.objects.exists()
