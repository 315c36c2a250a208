"""Checks that promised work gets done."""

from collections.abc import Iterator

from django.db import connection
from django.db.models import Q
from django.db.models.functions import Now
from psycopg import sql

from apps.common.broker import broker
from apps.console.health import check_health
from apps.jobs.models import Queue, StandingJob
from apps.jobs.presence import has_worker, was_swept_lately
from apps.operations.backups.tables import run
from apps.tenants.access import SYSTEM
from tenet.doctor.findings import Finding, note, problem

LATE_SECONDS: dict[str, int] = {Queue.TURNS: 60, Queue.SENDS: 300, Queue.INDEXING: 3600}

# Each command gives its name to its connections, and a long-running one always keeps one open.
_RUNNING = sql.SQL("""
    SELECT DISTINCT split_part(application_name, ' ', 2) FROM pg_stat_activity
    WHERE datname = current_database()
        AND application_name ~ '^tenet (web|grpc|worker|gateway|scheduler)( |$)'
""")


def check_redis() -> Iterator[Finding]:
    memory = broker().info("memory")
    if (policy := memory.get("maxmemory_policy", "noeviction")) != "noeviction":
        yield problem(
            f"Redis's eviction policy is {policy}, so it may drop rate limits, locks and wake-ups.",
            "Set maxmemory-policy to noeviction in its configuration.",
        )
    elif memory.get("maxmemory") and memory["used_memory"] > 0.9 * memory["maxmemory"]:
        yield problem(
            "Redis has used over 90% of its memory, and refuses writes when full.", "Raise maxmemory."
        )


def check_processes() -> Iterator[Finding]:
    if not _is_running():
        yield note("Tenet is not running.", "Start it with `tenet up`, or start each of its processes.")
        return
    for queue in Queue.values:
        if not has_worker(queue):
            yield problem(
                f"No worker serves the {queue} queue.",
                f"Start `tenet worker --queues {queue}`, or read its log. A new one first loads its models.",
            )
    if "scheduler" not in _roles() and "application_name" not in connection.settings_dict["OPTIONS"]:
        yield problem(
            "No scheduler is running, so retries, syncs and daily work do not happen.",
            "Start `tenet scheduler`.",
        )
    elif not was_swept_lately():
        yield problem(
            "No scheduler has finished a round in the last minute, so retries, syncs and daily work wait.",
            "Unless it is just starting, read the log of `tenet scheduler` and restart it.",
        )
    wanted = StandingJob.objects.filter(is_wanted=True, tenant__suspended=False)
    if unheld := wanted.filter(Q(leased_until=None) | Q(leased_until__lt=Now())).count():
        yield problem(f"Bots' connections that no gateway holds: {unheld:,}.", "Start `tenet gateway`.")


def check_queues() -> Iterator[Finding]:
    for queue in check_health(SYSTEM).queues if _is_running() else ():
        if queue.lag_seconds > LATE_SECONDS[queue.name]:
            yield problem(
                f"The {queue.name} queue is {queue.lag_seconds // 60:,} min behind. "
                f"Jobs that are due: {queue.waiting:,}.",
                f"Add a `tenet worker --queues {queue.name}`, or look in the workers' logs for what is slow.",
            )


def check_dead_letters() -> Iterator[Finding]:
    for dead in check_health(SYSTEM).dead_letters:
        console = f"/admin/t/{dead.tenant}/" if dead.tenant else "/admin/"
        yield problem(
            f"Jobs of {dead.tenant or 'the platform'} that were given up: {dead.count:,}.",
            f"Read each one's cause under Dead letters in {console}, then replay or discard it.",
        )


def _roles() -> set[str]:
    return {role for (role,) in run(_RUNNING)}


def _is_running() -> bool:
    return bool(_roles()) or any(map(has_worker, Queue.values))
