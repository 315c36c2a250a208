"""Creating, changing and deleting tenants."""

import re
import secrets
from collections.abc import Callable

from django.db import transaction
from django.db.models import QuerySet

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict, Forbidden, InvalidInput
from apps.common.lookup import find
from apps.common.tenancy import enter_tenant
from apps.common.validation import check_text
from apps.jobs.outbox import JobKind, Queue
from apps.tenants import audit
from apps.tenants.access import SYSTEM, Actor, Permission, authorize
from apps.tenants.backup_lock import between_backups
from apps.tenants.files import delete_folder
from apps.tenants.keys import issue_key
from apps.tenants.models import Tenant
from apps.tenants.schemas import applied_migrations, drop_schema, lock_schemas, migrate_tenant

RESERVED_SLUGS = frozenset(
    {"admin", "api", "information-schema", "mcp", "platform", "public", "static", "tenet", "widget", "www"}
)
_SLUG = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_MAX_SLUG_CHARACTERS = 40

new_tenant_steps: list[Callable[[], object]] = []
"""Higher apps add what every tenant starts with. Each step runs inside the new tenant."""
last_tenant_steps: list[Callable[[], object]] = []
"""Higher apps promise to remove what a tenant has elsewhere. Each step runs inside it, as it is deleted."""


@transaction.atomic
def create_tenant(slug: str, *, name: str = "", actor: Actor = SYSTEM) -> Tenant:
    authorize(actor, Permission.MANAGE_PLATFORM)
    _check_slug(slug)
    lock_until_commit(f"tenant.{slug}")
    if Tenant.objects.filter(slug=slug).exists():
        raise Conflict(f"There is already a tenant {slug!r}.")
    tenant = Tenant.objects.create(
        slug=slug,
        name=check_text(name, "name", limit=200, required=False).strip() or slug,
        # The random part keeps a deleted tenant's files apart from a new one with its slug.
        schema_name=f"t_{slug.replace('-', '_')}_{secrets.token_hex(4)}",
    )
    migrate_tenant(tenant)
    with enter_tenant(tenant):
        for step in new_tenant_steps:
            step()
    audit.record("tenant.created", tenant, actor=actor, slug=slug)
    return tenant


@transaction.atomic
def create_tenant_with_key(slug: str, *, name: str = "", actor: Actor) -> tuple[Tenant, str]:
    tenant = create_tenant(slug, name=name, actor=actor)
    with enter_tenant(tenant):
        return tenant, issue_key("First key", actor=SYSTEM).secret


@transaction.atomic
def change_tenant(
    tenant: Tenant, *, name: str | None = None, suspended: bool | None = None, actor: Actor
) -> Tenant:
    tenant = find(visible_tenants(actor).select_for_update(no_key=True), tenant.id)
    if name is not None:
        tenant.name = check_text(name, "name", limit=200).strip()
    if suspended is not None:
        tenant.suspended = suspended
    tenant.save(update_fields=["name", "suspended"])
    audit.record("tenant.changed", tenant, actor=actor, slug=tenant.slug, suspended=tenant.suspended)
    return tenant


@transaction.atomic
def delete_tenant(tenant: Tenant, *, actor: Actor) -> None:
    authorize(actor, Permission.MANAGE_PLATFORM)
    lock_schemas()
    audit.record("tenant.deleted", tenant, actor=actor, slug=tenant.slug)
    if applied_migrations(tenant.schema_name):  # Else its tables are lost.
        with enter_tenant(tenant):
            for step in last_tenant_steps:
                step()
    drop_schema(tenant.schema_name)
    DELETE_FOLDER.enqueue({"folder": tenant.schema_name})
    Tenant.objects.filter(id=tenant.id).delete()


def visible_tenants(actor: Actor) -> QuerySet[Tenant]:
    authorize(actor, Permission.MANAGE_PLATFORM)
    return Tenant.objects.all()


def find_tenant(slug: str) -> Tenant:
    return find(Tenant.objects.all(), slug, field="slug")


def find_active_tenant(slug: str) -> Tenant:
    tenant = find_tenant(slug)
    if tenant.suspended:
        raise Forbidden(f"The tenant {slug!r} is suspended.")
    return tenant


def _check_slug(slug: str) -> None:
    if slug.replace("_", "-") in RESERVED_SLUGS or slug.startswith(("pg-", "pg_")):
        raise InvalidInput(f"The slug {slug[:50]!r} is reserved. Choose another.")
    if len(slug) > _MAX_SLUG_CHARACTERS or not _SLUG.fullmatch(slug):
        raise InvalidInput(
            f"The slug {slug[:50]!r} is not valid: use up to {_MAX_SLUG_CHARACTERS} lower-case letters "
            "and digits, with single hyphens between them."
        )


def _delete_folder(folder: str) -> None:
    with between_backups():
        if not Tenant.objects.filter(schema_name=folder).exists():  # Else it has been restored since.
            delete_folder(folder)


DELETE_FOLDER = JobKind("files.delete", Queue.INDEXING, _delete_folder)
