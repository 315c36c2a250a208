from contextlib import contextmanager, suppress

from redis import RedisError

from apps.common.broker import broker
from apps.jobs.celery import app
from apps.jobs.outbox import wake


@contextmanager
def redis_refusing_writes():
    broker().acl_setuser("default", enabled=True, categories=["-@write"])
    try:
        yield
    finally:
        broker().acl_setuser("default", enabled=True, categories=["+@all"])


def test_a_full_worker_takes_more_after_redis_failed_at_its_acknowledgement(database):
    taken = []
    wake("spare")
    wake("spare")
    with app.connection_for_read() as connection:
        queues = [app.amqp.queues["spare"]]
        with connection.Consumer(queues, on_message=taken.append, prefetch_count=1):
            connection.drain_events(timeout=5)
            with redis_refusing_writes(), suppress(RedisError):  # Celery only logs it.
                taken[0].ack()
            connection.drain_events(timeout=5)
            taken[1].ack()
    assert [message.headers["task"] for message in taken] == ["jobs.work", "jobs.work"]
