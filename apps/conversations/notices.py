"""Tells whoever waits for a turn that it has finished. A lost notice only costs them a second."""

import time
from contextlib import suppress
from functools import partial
from uuid import UUID

from django.db import transaction
from redis import RedisError

from apps.common.broker import broker, leave_note
from apps.common.tenancy import tenant_key


def announce_on_commit(turn_id: UUID) -> None:
    transaction.on_commit(partial(_announce, tenant_key("finished", turn_id)))


def wait_for_notice(turn_id: UUID) -> None:
    try:
        broker().blpop([tenant_key("finished", turn_id)], timeout=1)
    except RedisError:
        time.sleep(1)


def _announce(key: str) -> None:
    with suppress(RedisError):
        leave_note(key, "finished", seconds=10)
