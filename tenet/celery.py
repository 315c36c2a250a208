"""The Celery application of workers and the scheduler."""

from typing import Any

from celery import signals

from tenet.bootstrap import setup_django

setup_django()

from apps.inference.local import embedder, load_turn_models  # noqa: E402
from apps.jobs import tasks  # noqa: E402, F401 - registers them
from apps.jobs.celery import app  # noqa: E402
from apps.jobs.models import Queue  # noqa: E402
from apps.jobs.outbox import wake  # noqa: E402
from apps.jobs.presence import Heartbeat  # noqa: E402

__all__ = ["app"]


@signals.setup_logging.connect
def _keep_djangos_logging(**_: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


@signals.worker_ready.connect
def _load_models_then_report(**_: Any) -> None:
    queues = list(app.amqp.queues.consume_from)
    if Queue.TURNS in queues:
        load_turn_models()
    elif Queue.INDEXING in queues:
        embedder()
    heartbeat = Heartbeat(queues)
    heartbeat.start()
    signals.worker_shutdown.connect(lambda **_: heartbeat.stop(), weak=False)
    for queue in queues:
        wake(queue)
