import ipaddress
import logging
from datetime import timedelta

from django.utils import timezone
from redis import RedisError

from apps.common.broker import broker
from apps.common.errors import RateLimited

logger = logging.getLogger(__name__)


def count_against_rate(key: str, *, per_minute: int, refusal: str) -> None:
    try:
        with broker().pipeline() as pipeline:
            pipeline.set(f"rate.{key}", 0, ex=60, nx=True)
            pipeline.incr(f"rate.{key}")
            pipeline.pttl(f"rate.{key}")
            _, count, left = pipeline.execute()
    except RedisError as error:
        # An outage of Redis must not lose a customer's message.
        logger.warning("A rate limit was not checked: %s", error)
        return
    if count > per_minute:
        raise RateLimited(refusal, resets_at=timezone.now() + timedelta(milliseconds=left))


def subscriber_at(address: str) -> str:
    """Whom a limit by address counts. With IPv6, one subscriber has a whole /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
