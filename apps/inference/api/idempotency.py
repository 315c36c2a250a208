"""`Idempotency-Key`: a finished response is replayed, and a changed body under the same key is refused."""

import hashlib
import json
from collections.abc import Callable
from datetime import timedelta
from functools import partial, wraps
from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from ninja.decorators import decorate_view

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict, InvalidInput, TenetError
from apps.common.json_input import parse_json
from apps.common.rest.events import EventStream
from apps.common.rest.problems import problem_for
from apps.common.tenancy import tenant_key, tenant_or_none
from apps.common.validation import check_text
from apps.inference.metering import MAX_REQUEST_SECONDS
from apps.inference.models import IdempotentRequest
from apps.tenants.access import Permission, authorize

KEPT_FOR = timedelta(hours=24)

View = Callable[..., HttpResponseBase]


class KeyReused(InvalidInput):
    code = "idempotency-key-reused"


def _with_idempotency(view: View) -> View:
    @wraps(view)
    def respond(request: HttpRequest, **path: Any) -> HttpResponseBase:
        digest = None
        if "Idempotency-Key" in request.headers and tenant_or_none():
            try:
                digest = _digest(request)
                if earlier := _claim(digest, _fingerprint(request)):
                    return _replay(earlier)
            except TenetError as error:
                return problem_for(error)
        response = None
        try:
            response = view(request, **path)
        finally:
            _keep_when_finished(digest, response)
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
def _claim(digest: str, fingerprint: str) -> IdempotentRequest | None:
    """The finished request with this key, or None if this one is now to run."""
    lock_until_commit(tenant_key("idempotency", digest))
    earlier = IdempotentRequest.objects.filter(digest=digest, expires_at__gt=timezone.now()).first()
    if earlier is None:
        lapses = timezone.now() + timedelta(seconds=MAX_REQUEST_SECONDS)
        IdempotentRequest(digest=digest, fingerprint=fingerprint, expires_at=lapses).save()
    elif earlier.fingerprint != fingerprint:
        raise KeyReused("This Idempotency-Key was already used for a different request.")
    elif earlier.status is None:
        raise Conflict("The first request with this Idempotency-Key is still running. Try again shortly.")
    return earlier


def _replay(earlier: IdempotentRequest) -> HttpResponse:
    headers = {"Content-Type": earlier.content_type, "Idempotent-Replayed": "true"}
    return HttpResponse(bytes(earlier.content), status=earlier.status, headers=headers)


def _keep_when_finished(digest: str | None, response: HttpResponseBase | None) -> None:
    if isinstance(response, EventStream):
        if digest:
            response.on_end = partial(_keep, digest, response)
        response.start()
    elif digest:
        succeeded = isinstance(response, HttpResponse) and response.status_code < 300
        _keep(digest, response, getattr(response, "content", None) if succeeded else None)


def _keep(digest: str, response: HttpResponseBase | None, content: bytes | None) -> None:
    """A failure is forgotten, so that the caller can try again with the same key."""
    claimed = IdempotentRequest.objects.filter(digest=digest)
    if response is None or content is None:
        claimed.delete()
        return
    kept = {"status": response.status_code, "content_type": response["Content-Type"], "content": content}
    claimed.update(**kept, expires_at=timezone.now() + KEPT_FOR)
