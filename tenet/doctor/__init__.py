"""`tenet doctor`. It looks at each layer only if those beneath it work, and repairs nothing."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module

from apps.common.errors import InvalidInput, TenetError
from apps.common.folders import home_folder
from tenet import bootstrap
from tenet.doctor import machine
from tenet.doctor.findings import Report, note, problem
from tenet.local.probes import database_problem, redis_problem
from tenet.local.servers import Postgres, Valkey
from tenet.local.services import running_services

CHECKS = (
    *("home", "disk", "settings", "public-url", "security", "mail", "storage", "models", "redis"),
    *("database", "connections", "migrations", "processes", "queues", "dead-letters", "secret-key"),
    *("references", "routes", "surfaces", "search", "documents"),
)
# Django's settings need addresses, and asking for the embedded servers' would make folders in the home.
_NOWHERE = {Postgres.variable: "postgresql://%2Fdev%2Fnull/none", Valkey.variable: "unix:///dev/null/none"}


def examine() -> Report:
    report = Report()
    report.run("home", machine.check_home)
    report.run("disk", machine.check_disk)
    with ExitStack() as stack:
        has_redis = _find_redis(report, stack)
        has_database = _find_database(report, stack)
        has_key = bool(os.environ.get("TENET_SECRET_KEY")) or machine.has_key_file()
        if not has_key:  # Loading the settings would make one.
            stack.enter_context(_variable("TENET_SECRET_KEY", secrets.token_urlsafe(48)))
        with report.guarding("settings"):
            _load_settings(report, stack)
            from tenet.doctor import installation

            stack.callback(bootstrap.close_database)
            installation.examine(report, has_database=has_database, has_redis=has_redis, has_key=has_key)
    return report


def _find_redis(report: Report, stack: ExitStack) -> bool:
    if url := os.environ.get(Valkey.variable):
        if (cause := redis_problem(url)) is None:
            return True
        fix = "Start Redis, or correct REDIS_URL. Without it, Tenet runs a Valkey of its own."
        report.add("redis", [problem(f"Cannot use REDIS_URL: {cause}.", fix)])
    elif machine.has_services() and Valkey().is_running():
        return True
    stack.enter_context(_variable(Valkey.variable, _NOWHERE[Valkey.variable]))
    return False


def _find_database(report: Report, stack: ExitStack) -> bool:
    if url := os.environ.get(Postgres.variable):
        if (cause := database_problem(url)) is None:
            return True
        fix = "Start PostgreSQL, or correct DATABASE_URL. Without it, Tenet runs a PostgreSQL of its own."
        report.add("database", [problem(f"Cannot use DATABASE_URL: {cause}.", fix)])
    elif machine.has_services() and (home_folder() / "services" / "postgresql").exists():
        try:
            stack.enter_context(running_services([Postgres]))
        except TenetError as error:
            report.add(
                "database", [problem(str(error), "Mend that cause, or restore a backup in a new home.")]
            )
        else:
            return True
    elif not report.problems("home"):
        report.add("database", [note(f"{home_folder()} has no database yet.", "`tenet up` creates it.")])
    stack.enter_context(_variable(Postgres.variable, _NOWHERE[Postgres.variable]))
    return False


def _load_settings(report: Report, stack: ExitStack) -> None:
    """A wrong variable is named and set aside, so that the next one is found too."""
    report.add("settings", [])
    while True:
        try:
            import_module("tenet.settings")
            bootstrap.setup_django()
        except InvalidInput as error:
            wrong = next((name for name in re.findall(r"[A-Z_]{6,}", str(error)) if name in os.environ), None)
            if wrong is None:
                raise
            report.add("settings", [problem(str(error), f"Correct {wrong}, or unset it to get the default.")])
            stack.enter_context(_variable(wrong, None))
        else:
            return


@contextmanager
def _variable(name: str, value: str | None) -> Iterator[None]:
    before = os.environ.pop(name, None)
    if value is not None:
        os.environ[name] = value
    try:
        yield
    finally:
        os.environ.pop(name, None)
        if before is not None:
            os.environ[name] = before
