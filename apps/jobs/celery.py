"""Celery carries wake-ups and quick calls. What must not be lost is in the outbox."""

import socket

from celery import Celery
from django.conf import settings

_KEEPALIVE = {"TCP_KEEPIDLE": 10, "TCP_KEEPINTVL": 2}


def broker_url(url: str) -> str:
    """Redis's address as Celery spells it. Unless it is told to, Celery checks no certificate."""
    if url.startswith("rediss://") and "ssl_cert_reqs=" not in url:
        return f"{url}{'&' if '?' in url else '?'}ssl_cert_reqs=required"
    return url.replace("unix://", "redis+socket://", 1).replace("?db=", "?virtual_host=")


app = Celery("tenet")
app.conf.update(
    broker_url=broker_url(settings.REDIS_URL),
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={
        # With it, each acknowledgement that fails in an outage takes one of the worker's places for good.
        "ack_emulation": False,
        "socket_connect_timeout": 2,
        "max_retries": 0,
        # A server that has frozen or vanished closes no connection.
        "socket_timeout": 5,
        "socket_keepalive": True,
        "socket_keepalive_options": {
            getattr(socket, name): seconds for name, seconds in _KEEPALIVE.items() if hasattr(socket, name)
        },
    },
    task_publish_retry=False,
    task_serializer="json",
    accept_content=["json"],
    task_ignore_result=True,
    task_default_queue="sends",
    worker_prefetch_multiplier=1,
    worker_cancel_long_running_tasks_on_connection_loss=False,  # A job needs only PostgreSQL to finish.
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
)
