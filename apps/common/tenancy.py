"""Which tenant the running code serves.

It lives in a context variable, not on the database connection, because sockets and tasks share
threads and connections. There is no default: outside `enter_tenant`, tenant tables do not exist.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol
from uuid import UUID

from opentelemetry.trace import get_current_span

from apps.common.telemetry import names

PUBLIC_SCHEMA = "public"


class TenantLike(Protocol):
    @property
    def id(self) -> UUID: ...
    @property
    def slug(self) -> str: ...
    @property
    def schema_name(self) -> str: ...


@dataclass(frozen=True)
class Selection:
    tenant: Any = None
    """A tenant, or the stand-in with only a `schema_name` that django-tenants selects to migrate."""
    include_public: bool = True

    @property
    def schema_name(self) -> str:
        return PUBLIC_SCHEMA if self.tenant is None else str(self.tenant.schema_name)


selection: ContextVar[Selection] = ContextVar("tenant", default=Selection())  # noqa: B039 - it is frozen


class NoTenant(RuntimeError):
    pass


def enter_tenant(tenant: TenantLike) -> AbstractContextManager[None]:
    """The one way in, for requests, sockets, tasks and commands."""
    if (span := get_current_span()).is_recording():
        span.set_attribute(names.TENANT, tenant.slug)
    return _select(Selection(tenant))


def outside_tenants() -> AbstractContextManager[None]:
    """For the platform's own work, which sees the shared tables only."""
    return _select(Selection())


def tenant_or_none() -> TenantLike | None:
    selected = selection.get()
    return None if selected.schema_name == PUBLIC_SCHEMA else selected.tenant


def tenant_id_or_none() -> UUID | None:
    tenant = tenant_or_none()
    return tenant.id if tenant else None


def current_tenant() -> TenantLike:
    tenant = tenant_or_none()
    if tenant is None:
        raise NoTenant("This code needs a tenant: call it inside enter_tenant().")
    return tenant


def tenant_key(*parts: object) -> str:
    """A name for a Redis key or socket group that no other tenant can have."""
    return ".".join([current_tenant().id.hex, *map(str, parts)])


@contextmanager
def _select(selected: Selection) -> Iterator[None]:
    token = selection.set(selected)
    try:
        yield
    finally:
        selection.reset(token)
