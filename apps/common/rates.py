import logging

from redis import RedisError

from apps.common.broker import broker
from apps.common.errors import RateLimited

logger = logging.getLogger(__name__)


def count_against_rate(key: str, *, per_minute: int, refusal: str) -> None:
    try:
        with broker().pipeline() as pipeline:
            pipeline.set(f"rate.{key}", 0, ex=60, nx=True)
            pipeline.incr(f"rate.{key}")
            _, count = pipeline.execute()
    except RedisError as error:
        # An outage of Redis must not lose a customer's message.
        logger.warning("A rate limit was not checked: %s", error)
        return
    if count > per_minute:
        raise RateLimited(refusal)
