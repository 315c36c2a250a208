"""Readiness, and the error pages that Django asks for."""

import sys
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from apps.common.outage import is_outage
from apps.common.rest.body_limit import too_large
from apps.common.rest.problems import database_outage, problem, problem_for
from apps.console import errors
from apps.jobs.models import Queue
from apps.jobs.presence import has_worker
from apps.tenants.api.gate import API_PREFIXES


def healthz(request: HttpRequest) -> HttpResponse:
    """200 while this process serves requests, whatever the state of the others."""
    return JsonResponse({"alive": True})


def readyz(request: HttpRequest) -> HttpResponse:
    """200 once a turn can be served. A worker's heartbeat shows that Redis is up too."""
    checks = {"database": _database_answers(), "worker": has_worker(Queue.TURNS)}
    return JsonResponse(checks, status=200 if all(checks.values()) else 503)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):  # It came as an upload, and is not a file.
        return problem_for(too_large(settings.TENET_MAX_JSON_BYTES))
    return _api_problem(request, 400, f"The request cannot be read: {exception}") or errors.bad_request(
        request, exception
    )


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _api_problem(request, 404, "There is no such route.") or errors.not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if is_outage(sys.exception()) and request.path_info.startswith(API_PREFIXES):
        return database_outage()
    return _api_problem(request, 500, "Tenet failed. Its log has the cause.") or errors.server_error(request)


def _api_problem(request: HttpRequest, status: int, detail: str) -> Any:
    return problem(status, detail) if request.path_info.startswith(API_PREFIXES) else None


def _database_answers() -> bool:
    try:
        connection.ensure_connection()
    except DatabaseError:
        return False
    return connection.is_usable()
