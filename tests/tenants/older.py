"""Tenants as an earlier release left them."""

from django.db import connection, transaction

from apps.tenants import history, new_schemas
from apps.tenants.models import Tenant

MISSING = ("sources", "0003_restricted_documents")
"""It adds the index `document_restricted`."""


def without(key):
    """The migrations of a release that did not have this one yet."""
    return history.everything() - set(history.graph().backwards_plan(key))


@transaction.atomic
def older_tenant(slug):
    tenant = Tenant.objects.create(slug=slug, name=slug, schema_name=f"t_{slug}", schema_version="older")
    run_sql(f"CREATE SCHEMA {tenant.schema_name}")
    new_schemas.build_as_of(tenant.schema_name, without(MISSING))
    return tenant


def run_sql(statement, *parameters):
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters or None)
        return cursor.description and cursor.fetchall()
