"""Moves staged rows into the shared tables. Call these in the transaction that completes a restore."""

from uuid import UUID

from psycopg import sql

from apps.common.tenancy import PUBLIC_SCHEMA
from apps.operations.backups import staging, tables
from apps.operations.backups.manifest import TenantPart
from apps.operations.backups.shared_rows import (
    SECOND_FACTORS,
    STANDING_JOBS,
    USERS,
    SharedRows,
    tables_with_tenants_rows,
)
from apps.operations.backups.tables import Shape
from apps.tenants import history
from apps.tenants.models import AuditEvent, Invitation, Membership, User

_INSERT = sql.SQL("INSERT INTO {table} ({columns}) {rows}")
# The same address under another id: the same person, who got an account in both installations.
_NAMESAKES = sql.SQL("""
    SELECT staged.id, here.id FROM ({people}) AS staged JOIN {users} AS here USING (email)
    WHERE staged.id NOT IN (SELECT id FROM {users})
""")


def replace_shared_rows() -> None:
    shared = tables.shapes(history.everything(), shared=True).values()
    tables.run(sql.SQL("TRUNCATE {}").format(sql.SQL(", ").join(s.within(PUBLIC_SCHEMA) for s in shared)))
    for shape in shared:
        columns = tables.listed(shape.columns)
        rows = sql.SQL("SELECT {} FROM {}").format(columns, shape.within(staging.SHARED))
        tables.run(_INSERT.format(table=shape.within(PUBLIC_SCHEMA), columns=columns, rows=rows))
        tables.count_on_from(shape, PUBLIC_SCHEMA, tables.last_id(shape, staging.SHARED))


def add_tenants_rows(part: TenantPart) -> list[str]:
    """People who are here already keep their logins as they are. Returns what the operator should know."""
    shared = tables.shapes(history.everything(), shared=True)
    own = list(tables.shapes(part.applied, shared=False).values())
    rows = SharedRows(part.id, staging.SHARED, staging.schema_for(part), own)
    people = rows.select(shared[USERS], ["id", "email"])
    namesakes = tables.run(_NAMESAKES.format(people=people, users=shared[USERS].within(PUBLIC_SCHEMA)))
    newcomers = _insert(rows, shared[USERS], sql.SQL("ON CONFLICT DO NOTHING RETURNING id"))
    only_theirs = sql.SQL("AND user_id = ANY({}::uuid[])").format([user_id for (user_id,) in newcomers])
    _insert(rows, shared[SECOND_FACTORS], only_theirs)

    warnings = []
    added = _insert(rows, shared[STANDING_JOBS], sql.SQL("ON CONFLICT DO NOTHING RETURNING id"))
    if len(added) < len(tables.run(rows.select(shared[STANDING_JOBS], ["id"]))):
        warnings.append(
            f"A bot of {part.slug} is not connected, because another tenant here holds its connection. "
            "Turn that tenant's surface off, then save this one's."
        )
    for shape in tables_with_tenants_rows(shared):
        if shape.name not in (USERS, SECOND_FACTORS, STANDING_JOBS):
            order = sql.SQL("ORDER BY {}").format(sql.Identifier(shape.counted_id or shape.columns[0]))
            _insert(rows, shape, order)
    for staged_id, user_id in namesakes:
        warnings += _stand_in(User.objects.get(id=user_id), staged_id, part, own)
    return warnings


def _insert(rows: SharedRows, shape: Shape, ending: sql.Composable) -> list[tuple[UUID]]:
    columns = [column for column in shape.columns if column != shape.counted_id]
    selected = sql.SQL(" ").join([rows.select(shape, columns), ending])
    table = shape.within(PUBLIC_SCHEMA)
    return tables.run(_INSERT.format(table=table, columns=tables.listed(columns), rows=selected))


def _stand_in(user: User, staged_id: UUID, part: TenantPart, own: list[Shape]) -> list[str]:
    for shape in own:
        for column in shape.user_columns:
            change = sql.SQL("UPDATE {0} SET {1} = {2} WHERE {1} = {3}")
            table = shape.within(staging.schema_for(part))
            tables.run(change.format(table, sql.Identifier(column), user.id, staged_id))
    AuditEvent.objects.filter(tenant=part.id, actor_id=staged_id).update(actor_id=user.id)
    Invitation.objects.filter(tenant=part.id, inviter_id=staged_id).update(inviter_id=user.id)
    membership = Membership.objects.filter(tenant=part.id, user=staged_id)
    if user.email_confirmed:
        membership.update(user=user)
    elif membership.delete()[0]:  # Any tenant's admin could have made that account.
        return [
            f"{user.email} is no longer a member of {part.slug}, because the account with that address here "
            "is not confirmed. Invite them again."
        ]
    return []
