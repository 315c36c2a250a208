"""The root of the REST API."""

from typing import Any

from csp.decorators import csp_replace
from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import HttpError, ValidationError

from apps.budgets import api as budgets
from apps.common.errors import InvalidInput, TenetError
from apps.common.rest.openapi import OpenApiDocument
from apps.common.rest.parsing import CheckingParser
from apps.common.rest.problems import database_outage, problem, problem_for
from apps.console import api as console
from apps.conversations import api as conversations
from apps.desk import api as desk
from apps.evals import api as evals
from apps.explanations import api as explanations
from apps.gaps import api as gaps
from apps.inference.api import chat, registry, traces
from apps.memory import api as memory
from apps.operations import api as configuration
from apps.outcomes import api as outcomes
from apps.policies import api as policies
from apps.prompts import api as prompts
from apps.secrets import api as secrets
from apps.sources.api import approved, documents, links, search, spaces, sync
from apps.surfaces import api as surfaces
from apps.surfaces.openai import api as openai_style
from apps.tenants.api import platform, tenant
from apps.tools.api import programs, runs, servers, workflows
from apps.verification import api as verification
from apps.webhooks import api as webhooks

_SHOWN_FAULTS = 20


class TenetAPI(NinjaAPI):
    def get_openapi_schema(
        self, *, path_prefix: str | None = None, path_params: Any = None
    ) -> OpenApiDocument:
        return OpenApiDocument(self, path_prefix or self.get_root_path(path_params or {}))

    def get_openapi_operation_id(self, operation: Any) -> str:
        return str(operation.view_func.__name__)


api = TenetAPI(
    title="Tenet",
    version="1",
    description="Answers that your own sources support, with the supporting words.",
    parser=CheckingParser(),
    # Swagger UI would otherwise send this server's address to its makers' validator.
    docs=Swagger(settings={"validatorUrl": None}),
    docs_decorator=csp_replace({"script-src": ["'self'"]}),
    servers=[{"url": "/"}, {"url": settings.TENET_PUBLIC_URL}],
)
for module in (
    conversations,
    desk,
    evals,
    explanations,
    gaps,
    memory,
    outcomes,
    webhooks,
    documents,
    search,
    approved,
    links,
    sync,
    spaces,
    verification,
    servers,
    workflows,
    runs,
    chat,
    registry,
    prompts,
    budgets,
    policies,
    traces,
    secrets,
    surfaces,
    configuration,
    tenant,
    console,
):
    api.add_router("", module.router)
for router in (
    platform.router,
    *(module.platform_router for module in (registry, prompts, budgets, secrets, programs, console)),
):
    api.add_router("/platform", router)

openai_api = TenetAPI(urls_namespace="openai", parser=CheckingParser(), docs_url=None, openapi_url=None)
openai_api.add_router("", openai_style.router)


@api.exception_handler(TenetError)
@openai_api.exception_handler(TenetError)
def _explain(request: HttpRequest, error: TenetError) -> HttpResponse:
    return problem_for(error)


@api.exception_handler(HttpError)
@openai_api.exception_handler(HttpError)
def _explain_http_error(request: HttpRequest, error: HttpError) -> HttpResponse:
    # Ninja wraps whatever the parser raises.
    if isinstance(error.__cause__, TenetError):
        return problem_for(error.__cause__)
    return problem(error.status_code, str(error))


@api.exception_handler(ValidationError)
@openai_api.exception_handler(ValidationError)
def _explain_invalid_fields(request: HttpRequest, error: ValidationError) -> HttpResponse:
    faults = [
        {"field": _field_name(fault["loc"]), "message": fault["msg"].removeprefix("Value error, ")}
        for fault in error.errors[:_SHOWN_FAULTS]
    ]
    detail = " ".join(f"{fault['field']}: {fault['message']}." for fault in faults)
    return problem(InvalidInput.status, detail, code=InvalidInput.code, errors=faults)


@api.exception_handler(OperationalError)
@openai_api.exception_handler(OperationalError)
def _explain_outage(request: HttpRequest, error: OperationalError) -> HttpResponse:
    return database_outage()


def _field_name(location: tuple[str | int, ...]) -> str:
    """A location starts with where the value was sent and, for a body, the view's own argument name."""
    path = location[2:] if location[0] == "body" else location[1:]
    return ".".join(map(str, path)) or "body"
