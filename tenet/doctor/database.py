"""Checks of PostgreSQL, and of how far it has been migrated."""

from collections.abc import Iterator

from psycopg import sql

from apps.common.errors import Conflict
from apps.common.tenancy import PUBLIC_SCHEMA
from apps.operations.backups import staging
from apps.operations.backups.tables import run
from apps.tenants import history, schemas
from tenet.doctor.findings import Finding, note, problem, some_of

OLDEST_POSTGRESQL = 15
OLDEST_PGVECTOR = (0, 8)
FEW_CONNECTIONS = 12  # One more process can take this many.
NO_CONNECTIONS = 3

_SERVER = sql.SQL("""
    SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
        current_setting('DateStyle'),
        pg_is_in_recovery() OR current_setting('default_transaction_read_only')::bool,
        has_database_privilege(current_database(), 'CREATE') AND has_schema_privilege('public', 'CREATE')
""")
_EXTENSION = sql.SQL("""
    SELECT default_version, installed_version, trusted OR current_setting('is_superuser')::bool
    FROM pg_available_extensions JOIN pg_available_extension_versions USING (name)
    WHERE name = {} AND version = default_version
""")
# Other users' rows hide their type, but only a client has both a database and a user.
_CONNECTIONS = sql.SQL("""
    SELECT current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int,
        sum(used)::int, sum(greatest(used, substring(name FROM '^tenet .* max ([0-9]+)$')::int))::int
    FROM (
        SELECT application_name AS name, count(*) AS used FROM pg_stat_activity
        WHERE datid IS NOT NULL AND usesysid IS NOT NULL GROUP BY 1
    ) AS pools
""")
_WITHOUT_TABLES = sql.SQL("""
    SELECT slug FROM tenants_tenant
    WHERE to_regclass(quote_ident(schema_name) || '.django_migrations') IS NULL ORDER BY slug
""")


def check_server() -> Iterator[Finding]:
    [(version, encoding, date_style, is_read_only, may_create)] = run(_SERVER)
    if version < OLDEST_POSTGRESQL:
        yield problem(f"PostgreSQL is version {version}.", f"Upgrade it to {OLDEST_POSTGRESQL} or newer.")
    if encoding != "UTF8":
        yield problem(f"The database's encoding is {encoding}.", "Use a database made with ENCODING 'UTF8'.")
    if not date_style.startswith("ISO"):
        yield problem(
            f"PostgreSQL's DateStyle is {date_style}.", "Run: ALTER DATABASE name SET DateStyle = ISO"
        )
    if is_read_only:
        yield problem("The database is read-only.", "Point DATABASE_URL at the primary, and let it write.")
    if not may_create:
        yield problem(
            "The database's user cannot create schemas and tables.",
            "Make that user the owner: ALTER DATABASE name OWNER TO user",
        )
    yield from _check_extension("vector", "pgvector", OLDEST_PGVECTOR)
    yield from _check_extension("pg_trgm", "PostgreSQL's contrib package", ())


def check_connections() -> Iterator[Finding]:
    [(most, used, at_peak)] = run(_CONNECTIONS)
    if most - used < FEW_CONNECTIONS:
        yield (problem if most - used < NO_CONNECTIONS else note)(
            f"{used} of PostgreSQL's {most} connections are in use.",
            "Raise its max_connections, or run fewer processes.",
        )
    if at_peak > used and most - at_peak < FEW_CONNECTIONS:
        yield (problem if at_peak > most else note)(
            f"Under load, what is running now can open {at_peak} of PostgreSQL's {most} connections.",
            f"Raise its max_connections by {at_peak + FEW_CONNECTIONS - most} or more, to leave room for "
            "one more process. Or run fewer.",
        )


def check_migrations() -> Iterator[Finding]:
    if not (applied := schemas.applied_migrations(PUBLIC_SCHEMA)):
        yield note("The database has no tables yet.", "`tenet migrate` or the first start creates them.")
        return
    try:
        history.check_known(applied)
    except Conflict as error:
        yield problem(str(error), "Upgrade Tenet here. To go back, restore a backup of the older release.")
        return
    if pending := history.everything() - applied:
        names = some_of(sorted(map(".".join, pending)))
        yield problem(f"These migrations have not been applied: {names}.", "Run `tenet migrate`.")
        return
    if lost := tenants_without_tables():
        fix = "Run `tenet restore FILE --tenant SLUG --replace` for each."
        yield problem(f"The tables of these tenants are missing: {some_of(lost)}.", fix)
    if behind := list(schemas.tenants_behind().exclude(slug__in=lost).values_list("slug", flat=True)):
        yield problem(f"These tenants have not been migrated: {some_of(behind)}.", "Run `tenet migrate`.")
    if staging.leftovers():
        yield note(
            "A restore is running, or one was cut off and left its working copy in the database.",
            "`tenet migrate` removes what was left.",
        )


def tenants_without_tables() -> list[str]:
    return [slug for (slug,) in run(_WITHOUT_TABLES)]


def _check_extension(name: str, package: str, oldest: tuple[int, ...]) -> Iterator[Finding]:
    if not (found := run(_EXTENSION.format(name))):
        yield problem(f"PostgreSQL lacks the extension {name}.", f"Install {package} on its server.")
        return
    [(offered, installed, may_install)] = found
    if _numbers(installed or offered) < oldest:
        upgrade = f"Install a newer {package} on the server. " if _numbers(offered) < oldest else ""
        yield problem(
            f"{package} is version {installed or offered}, and Tenet needs {'.'.join(map(str, oldest))}.",
            upgrade + (f"Run as a superuser: ALTER EXTENSION {name} UPDATE" if installed else ""),
        )
    elif not (installed or may_install):
        yield problem(
            f"The extension {name} is not in the database, and its user may not be allowed to add it.",
            f"Run as a superuser: CREATE EXTENSION {name} SCHEMA public",
        )


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in version.split(".") if number.isdecimal())
