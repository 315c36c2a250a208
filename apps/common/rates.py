import logging

from redis import RedisError

from apps.common.broker import broker
from apps.common.errors import RateLimited

logger = logging.getLogger(__name__)


def count_against_rate(key: str, *, per_minute: int, refusal: str) -> None:
    try:
        with broker().pipeline() as pipeline:
            count, _ = pipeline.incr(f"rate.{key}").expire(f"rate.{key}", 60, nx=True).execute()
    except RedisError as error:
        # An outage of Redis must not lose a customer's message.
        logger.warning("A rate limit was not checked: %s", error)
        return
    if count > per_minute:
        raise RateLimited(refusal)
