from datetime import date

import pytest

from apps.budgets import periods


@pytest.fixture(autouse=True)
def calendar(monkeypatch):
    """Sets the day, so that no test depends on when it runs."""

    def turn_to(day):
        monkeypatch.setattr(periods, "today", lambda: date.fromisoformat(day))

    turn_to("2030-01-15")
    return turn_to
