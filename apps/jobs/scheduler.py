"""Finds work that is due. It keeps no state, and what it does can be repeated, so any number may run."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import Error
from redis import RedisError

from apps.common.database.connections import release_connection
from apps.jobs.daily import schedule_daily_jobs
from apps.jobs.presence import note_sweep
from apps.jobs.runner import sweep

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 3
_SECONDS_BETWEEN_PLANS = 600


def keep_scheduling(stopping: threading.Event, *, on_round: Callable[[], None]) -> None:
    plan_at = time.monotonic()
    while not stopping.is_set():
        if _went_through(sweep):
            _went_through(note_sweep)
        if time.monotonic() >= plan_at and _went_through(schedule_daily_jobs):
            plan_at = time.monotonic() + _SECONDS_BETWEEN_PLANS
        on_round()
        stopping.wait(SWEEP_SECONDS)


def _went_through(step: Callable[[], None]) -> bool:
    try:
        step()
    except (Error, RedisError) as error:
        logger.warning("The scheduler will try again: %s", error)
        return False
    finally:
        release_connection()
    return True
