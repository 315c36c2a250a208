"""Redis, for what may be lost: wake-ups, heartbeats and rate counters."""

from functools import cache

import redis
from django.conf import settings


@cache
def broker() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=5)


def leave_note(key: str, value: str, *, seconds: int) -> None:
    """For whoever waits on `key` with BLPOP. It expires in case nobody does."""
    with broker().pipeline() as pipeline:
        pipeline.rpush(key, value)
        pipeline.expire(key, seconds)
        pipeline.execute()
