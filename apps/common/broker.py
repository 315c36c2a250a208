"""Redis, for what may be lost: wake-ups, heartbeats and rate counters."""

from functools import cache

import redis
from django.conf import settings


@cache
def broker() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=5)
