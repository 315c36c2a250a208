"""Readies a long-running process's database connections for restarts and outages of the server."""

import os
import secrets
import select
from typing import Any

from django.db import connection
from psycopg import Connection, OperationalError
from psycopg_pool import ConnectionPool

# The pool doubles its wait for as long as one try lasts, so it would be back minutes after a long outage.
_SECONDS_A_TRY = 5
# A server that has vanished closes no connection, and Linux would notice after two hours.
_NETWORK_TIMEOUTS = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
}


def name_for_pool(command: str, size: int) -> str:
    """From these names `tenet doctor` adds up what all processes, on any machine, may open."""
    return f"{command} {secrets.token_hex(4)} max {size}"


def prepare_pool(*, connections: int | None = None) -> None:
    """Call it before the first query."""
    options: Any = connection.settings_dict["OPTIONS"]
    options.update(_NETWORK_TIMEOUTS | options)
    options["pool"].update(
        max_size=connections or options["pool"]["max_size"],
        reconnect_timeout=_SECONDS_A_TRY,
        reconnect_failed=ConnectionPool.check,  # Which tries afresh.
    )
    if command := os.environ.get("PGAPPNAME"):
        options.setdefault("application_name", name_for_pool(command, options["pool"]["max_size"]))
    pool = connection.pool  # type: ignore[attr-defined]

    def check(idle: Connection[Any]) -> None:
        try:
            if _has_news(idle):
                ConnectionPool.check_connection(idle)
        except OperationalError:
            # The rest have died with it, and finding them one by one takes longer than a request waits.
            pool.drain()
            raise

    pool._check = check  # Django passes its own to the constructor.


def _has_news(idle: Connection[Any]) -> bool:
    """A server says nothing to an idle connection but goodbye, so a quiet one needs no round trip."""
    watch = select.poll()
    watch.register(idle.fileno(), select.POLLIN)
    return bool(watch.poll(0))
