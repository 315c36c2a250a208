"""RFC 9457 problem documents."""

from http import HTTPStatus
from typing import Any

from django.http import JsonResponse
from ninja import Schema

from apps.common.errors import TenetError
from apps.common.outage import DatabaseOutage

CONTENT_TYPE = "application/problem+json"


class Problem(Schema):
    type: str
    title: str
    status: int
    detail: str
    code: str


def problem_document(status: int, detail: str, *, code: str = "", **extra: Any) -> dict[str, Any]:
    title = HTTPStatus(status).phrase
    code = code or title.lower().replace(" ", "-")
    return {"type": "about:blank", "title": title, "status": status, "detail": detail, "code": code, **extra}


def problem(status: int, detail: str, *, code: str = "", **extra: Any) -> JsonResponse:
    document = problem_document(status, detail, code=code, **extra)
    response = JsonResponse(document, status=status, content_type=CONTENT_TYPE)
    if status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    return response


def problem_for(error: TenetError) -> JsonResponse:
    response = problem(error.status, str(error), code=error.code, **error.extra)
    for name, value in error.headers.items():
        response[name] = value
    return response


def database_outage() -> JsonResponse:
    return problem_for(DatabaseOutage())
