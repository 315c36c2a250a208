"""How REST reaches the gate: the key selects the tenant, and each route names its permission."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from ninja.security import HttpBearer

from apps.common.errors import Unauthenticated
from apps.common.rest.problems import database_outage, problem, problem_for
from apps.common.tenancy import enter_tenant, outside_tenants
from apps.tenants.access import Actor, Permission, authorize
from apps.tenants.keys import authenticate_key
from apps.tenants.models import ApiKey

API_PREFIXES = ("/api/", "/v1/")
NO_KEY = "Send an API key, as the header 'Authorization: Bearer KEY'."


class ApiRequest(HttpRequest):
    auth: Actor


class Requires(HttpBearer):
    """A route's `auth`."""

    openapi_description = "An API key. A tenant's key selects that tenant; an operator's opens `/platform`."

    def __init__(self, permission: Permission) -> None:
        super().__init__()
        self.permission = permission

    def __call__(self, request: HttpRequest) -> Actor:
        return self.authenticate(request, "")

    def authenticate(self, request: HttpRequest, token: str) -> Actor:
        actor: Actor | None = getattr(request, "key_holder", None)
        if actor is None:
            raise Unauthenticated(NO_KEY)
        authorize(actor, self.permission)
        return actor


@dataclass
class ApiKeyMiddleware:
    get_response: Callable[[HttpRequest], HttpResponse]

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(API_PREFIXES):
            return self.get_response(request)
        try:
            key = key_of(request)
        except Unauthenticated as error:
            return problem_for(error)
        except OperationalError:
            return database_outage()
        tenant = None
        if key:
            request.key_holder, tenant = Actor.of(key), key.tenant  # type: ignore[attr-defined]
        with enter_tenant(tenant) if tenant else outside_tenants():
            response = self.get_response(request)
        return _not_allowed(request, response) if response.status_code == 405 else response


def key_of(request: HttpRequest) -> ApiKey | None:
    """`None` if it sends none. One that is unknown or revoked is an error."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return authenticate_key(secret.strip()) if scheme.lower() == "bearer" else None


def _not_allowed(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    refusal = problem(405, f"This route takes {response['Allow']}, not {request.method}.")
    refusal["Allow"] = response["Allow"]
    return refusal
