"""Asks a worker something and waits for the reply, since only workers load the local models.

A call changes nothing, so it needs no row: when it fails, the caller is told and can ask again.
Redis or a worker that stops can lose one, so it is sent again until it has a reply, and copies are dropped.
"""

import json
import logging
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.apps import apps
from django.conf import settings
from kombu.exceptions import OperationalError
from redis import RedisError

from apps.common import errors
from apps.common.broker import broker, leave_note
from apps.common.database.connections import release_connection
from apps.common.telemetry.spans import traceparent
from apps.common.tenancy import current_tenant, enter_tenant, tenant_key
from apps.jobs.celery import app
from apps.jobs.leases import LEASE
from apps.jobs.models import Queue
from apps.jobs.presence import has_worker

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_COPIES = 5
_CALLS: dict[str, "WorkerCall"] = {}
_ERRORS = {error.code: error for error in errors.TenetError.__subclasses__()}


@dataclass(frozen=True)
class WorkerCall:
    """`handler` takes and returns JSON values, and runs in the caller's tenant."""

    name: str
    handler: Callable[..., Any]

    def __post_init__(self) -> None:
        _CALLS[self.name] = self

    def __call__(self, **arguments: Any) -> Any:
        release_connection()
        reply_key = tenant_key("reply", uuid.uuid4().hex)
        send = partial(
            app.send_task,
            "jobs.call",
            args=[self.name, str(current_tenant().id), arguments, reply_key],
            queue=Queue.TURNS.value,
            headers={"traceparent": traceparent()},
            expires=settings.TENET_TURN_SECONDS,
        )
        try:
            reply = _wait_for(reply_key, send)
        except (OperationalError, RedisError) as error:
            raise errors.Unavailable("Redis cannot be reached. Try again shortly.") from error
        if "error" in reply:
            raise _ERRORS.get(reply["error"], errors.TenetError)(reply["message"])
        return reply["result"]


def answer_call(name: str, tenant_id: str, arguments: dict[str, Any], reply_key: str) -> None:
    if not broker().set(f"{reply_key}.taken", 1, nx=True, ex=LEASE):
        return
    with ExitStack() as inside:
        try:
            inside.enter_context(
                enter_tenant(apps.get_model(settings.TENANT_MODEL).objects.get(id=tenant_id))
            )
            reply = {"result": _CALLS[name].handler(**arguments)}
        except errors.TenetError as error:
            reply = {"error": error.code, "message": str(error)}
        except Exception:
            logger.exception("The call %s failed", name)
            reply = {"error": errors.Unavailable.code, "message": "The worker failed; its log has the cause."}
    leave_note(reply_key, json.dumps(reply), seconds=60)


def _wait_for(reply_key: str, send: Callable[[], object]) -> Any:
    send_at = time.monotonic()
    deadline = send_at + settings.TENET_TURN_SECONDS
    while (now := time.monotonic()) < deadline:
        if now >= send_at:
            send()
            send_at = now + _SECONDS_BETWEEN_COPIES
        if popped := broker().blpop([reply_key], timeout=2):
            return json.loads(popped[1])
        if not has_worker(Queue.TURNS):
            raise errors.Unavailable("No worker is running. Try again shortly.")
    raise errors.Unavailable(f"No worker replied within {settings.TENET_TURN_SECONDS} seconds.")
