"""`Idempotency-Key`: a finished response is replayed, and a changed body under the same key is refused."""

import hashlib
import json
import logging
import uuid
from collections.abc import Callable
from datetime import timedelta
from functools import partial, wraps
from typing import Any

from django.conf import settings
from django.db import OperationalError, transaction
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from ninja.decorators import decorate_view

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict, InvalidInput, TenetError
from apps.common.json_input import parse_json
from apps.common.rest.events import EventStream
from apps.common.rest.problems import problem_for
from apps.common.tenancy import tenant_key, tenant_or_none
from apps.common.validation import check_text
from apps.inference.models import IdempotentRequest
from apps.jobs.leases import keep_renewing, lease_end
from apps.tenants.access import Permission, authorize

logger = logging.getLogger(__name__)

KEPT_FOR = timedelta(hours=24)

View = Callable[..., HttpResponseBase]


class KeyReused(InvalidInput):
    code = "idempotency-key-reused"


class _Claim:
    """A key, held by a short lease, so that it is soon free if this process is killed."""

    def __init__(self, digest: str, holder: uuid.UUID) -> None:
        # If the lease lapses and another request takes the key, this one must leave it alone.
        self._held = IdempotentRequest.objects.filter(digest=digest, holder=holder, status=None)
        self._finished = keep_renewing("an Idempotency-Key", lambda end: self._held.update(expires_at=end))

    def settle(self, response: HttpResponseBase | None, content: bytes | None) -> None:
        """A failure is forgotten, so that the caller can try again with the same key."""
        try:
            if response is None or content is None:
                self._held.delete()
            else:
                kept = {"status": response.status_code, "content_type": response["Content-Type"]}
                self._held.update(**kept, content=content, expires_at=Now() + KEPT_FOR)
        except OperationalError as error:  # The caller still gets what was paid for.
            logger.warning("An Idempotency-Key was left to lapse: %s", error)
        finally:
            self._finished.set()


def _with_idempotency(view: View) -> View:
    @wraps(view)
    def respond(request: HttpRequest, **path: Any) -> HttpResponseBase:
        claim = None
        if "Idempotency-Key" in request.headers and tenant_or_none():
            try:
                digest, holder = _digest(request), uuid.uuid4()
                if earlier := _claim(digest, _fingerprint(request), holder):
                    return _replay(earlier)
            except TenetError as error:
                return problem_for(error)
            claim = _Claim(digest, holder)
        response = None
        try:
            response = view(request, **path)
        finally:
            _settle_when_finished(claim, response)
        return response

    return respond


idempotent = decorate_view(_with_idempotency)
"""For a route that costs something. A streaming route needs it, since it is what starts the stream."""


def _digest(request: HttpRequest) -> str:
    actor = vars(request)["key_holder"]
    authorize(actor, Permission.ASK)  # A replay never reaches the route's own check.
    key = check_text(request.headers["Idempotency-Key"], "Idempotency-Key", limit=255)
    # Each API key has its own, since another may hold other scopes.
    return hashlib.sha256(f"{actor.id} {key}".encode()).hexdigest()


def _fingerprint(request: HttpRequest) -> str:
    body = parse_json(request.body, max_depth=settings.TENET_MAX_JSON_DEPTH)
    return hashlib.sha256(json.dumps([request.path, body], sort_keys=True).encode()).hexdigest()


@transaction.atomic
def _claim(digest: str, fingerprint: str, holder: uuid.UUID) -> IdempotentRequest | None:
    """The finished request with this key, or None if this one is now to run."""
    lock_until_commit(tenant_key("idempotency", digest))
    earlier = IdempotentRequest.objects.filter(digest=digest, expires_at__gt=Now()).first()
    if earlier is None:
        IdempotentRequest(
            digest=digest, holder=holder, fingerprint=fingerprint, expires_at=lease_end()
        ).save()
    elif earlier.fingerprint != fingerprint:
        raise KeyReused("This Idempotency-Key was already used for a different request.")
    elif earlier.status is None:
        raise Conflict("The first request with this Idempotency-Key is still running. Try again shortly.")
    return earlier


def _replay(earlier: IdempotentRequest) -> HttpResponse:
    headers = {"Content-Type": earlier.content_type, "Idempotent-Replayed": "true"}
    return HttpResponse(bytes(earlier.content), status=earlier.status, headers=headers)


def _settle_when_finished(claim: _Claim | None, response: HttpResponseBase | None) -> None:
    if isinstance(response, EventStream):
        if claim:
            response.on_end = partial(claim.settle, response)
        response.start()
    elif claim:
        succeeded = isinstance(response, HttpResponse) and response.status_code < 300
        claim.settle(response, getattr(response, "content", None) if succeeded else None)
