"""Which rows of the shared tables belong to one tenant. Every shared table must be named here."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from psycopg import sql

from apps.common.errors import Unavailable
from apps.operations.backups.tables import Shape, has_tables, listed

TENANTS, USERS, SECOND_FACTORS = "tenants_tenant", "tenants_user", "tenants_secondfactor"
MEMBERSHIPS, STANDING_JOBS = "tenants_membership", "jobs_standingjob"
SESSIONS = "django_session"
"""In no backup at all, since restoring them would undo logouts."""

BY_TENANT_ID = frozenset(
    {
        "jobs_job",
        STANDING_JOBS,
        "tenants_apikey",
        "tenants_auditevent",
        "tenants_event",
        "tenants_invitation",
        MEMBERSHIPS,
        "tenants_twofactorrule",
    }
)
"""Their rows get new numbers beside other tenants', so nothing may refer to one by its number."""

LEFT_OUT = {
    "auth_group": "Django's, and unused",
    "auth_group_permissions": "Django's, and unused",
    "auth_permission": "Django's, and unused",
    "console_tenantusage": "It is measured again",
    "django_admin_log": "The audit log takes its place",
    "django_content_type": "Every installation has its own",
    SESSIONS: "People log in again",
    "tenants_attempt": "It names no tenant, and lapses within the hour",
}

_MEMBERS = sql.SQL("SELECT user_id FROM {} WHERE tenant_id = {}")
# Someone who has left is still the author of their replies, but their login is not this tenant's to keep.
_OF_USERS = {
    "is_operator": sql.SQL("false"),
    "password": sql.SQL("CASE WHEN id IN ({members}) THEN password ELSE '!' END"),
    "last_login": sql.SQL("CASE WHEN id IN ({members}) THEN last_login END"),
    "two_factor_since": sql.SQL("CASE WHEN id IN ({members}) THEN two_factor_since END"),
}


def tables_with_tenants_rows(shared: Mapping[str, Shape]) -> list[Shape]:
    carried = BY_TENANT_ID | {TENANTS, USERS, SECOND_FACTORS}
    for shape in shared.values():
        # A tenant has tables of its own for such an app, so the shared ones hold only the platform's rows.
        is_platforms = has_tables(shape.app, shared=False)
        if not (shape.name in carried or shape.name in LEFT_OUT or is_platforms):
            raise Unavailable(f"This release cannot tell which rows of {shape.name} belong to a tenant.")
    return [shape for shape in shared.values() if shape.name in carried]


@dataclass(frozen=True)
class SharedRows:
    tenant_id: UUID
    shared_schema: str
    own_schema: str
    own_tables: Collection[Shape]

    def select(self, shape: Shape, columns: Sequence[str]) -> sql.Composed:
        members = _MEMBERS.format(sql.Identifier(self.shared_schema, MEMBERSHIPS), self.tenant_id)
        values = listed(columns)
        if shape.name == USERS:
            values = sql.SQL(", ").join(
                sql.SQL("{} AS {}").format(_OF_USERS[name].format(members=members), sql.Identifier(name))
                if name in _OF_USERS
                else sql.Identifier(name)
                for name in columns
            )
        return sql.SQL("SELECT {} FROM {} WHERE {}").format(
            values, shape.within(self.shared_schema), self._condition(shape, members)
        )

    def _condition(self, shape: Shape, members: sql.Composed) -> sql.Composed:
        if shape.name == TENANTS:
            return sql.SQL("id = {}").format(self.tenant_id)
        if shape.name == SECOND_FACTORS:
            return sql.SQL("user_id IN ({})").format(members)
        if shape.name == USERS:
            mentioned = [
                sql.SQL("SELECT {} FROM {}").format(sql.Identifier(column), own.within(self.own_schema))
                for own in self.own_tables
                for column in own.user_columns
            ]
            return sql.SQL("id IN ({})").format(sql.SQL(" UNION ").join([members, *mentioned]))
        return sql.SQL("tenant_id = {}").format(self.tenant_id)
