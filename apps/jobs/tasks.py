"""Celery's entrances. Each starts with no tenant and gives its database connection back."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import OperationalError
from opentelemetry.trace import SpanKind

from apps.common.database.connections import release_connection
from apps.common.telemetry.spans import entrance
from apps.common.tenancy import outside_tenants
from apps.jobs import runner
from apps.jobs.calls import answer_call
from apps.jobs.celery import app
from apps.jobs.outbox import wake
from apps.jobs.presence import leaving

logger = logging.getLogger(__name__)


@contextmanager
def _clean_thread() -> Iterator[None]:
    try:
        with outside_tenants():
            yield
    finally:
        release_connection()


@app.task(name="jobs.work")
def work(queue: str) -> None:
    if leaving.is_set():
        wake(queue)  # For another worker.
        return
    try:
        with _clean_thread():
            ran = runner.run_next(queue)
    except OperationalError as error:
        logger.warning("The database failed, so the sweep will wake the %s queue again: %s", queue, error)
        return
    # One job for each message, so that queues which share a worker take turns.
    if ran:
        wake(queue)


@app.task(name="jobs.call")
def call(name: str, tenant_id: str, arguments: dict[str, Any], reply_key: str) -> None:
    parent = call.request.get("traceparent") or ""
    with _clean_thread(), entrance(f"call {name}", {}, parent=parent, kind=SpanKind.CONSUMER):
        answer_call(name, tenant_id, arguments, reply_key)
