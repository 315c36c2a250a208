"""Erasing, and looking everywhere afterwards, for tests that run inside a tenant."""

import zlib
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models import F
from django.utils import timezone

from apps.common.broker import broker
from apps.inference.models import Trace
from apps.inference.traces import apply_retention
from apps.jobs.daily import schedule_daily_jobs
from apps.jobs.models import Job
from apps.jobs.runner import drain, run_next
from tests.evals.testing import made
from tests.world import eventually

_NOTHING_TO_DO_WITH_IT = ("spaces.mend", "budgets.prune", "tools.discover_all", "documents.enrich_daily")
_READ_REDIS = {
    b"string": lambda key: broker().get(key),
    b"list": lambda key: broker().lrange(key, 0, -1),
    b"set": lambda key: broker().smembers(key),
    b"zset": lambda key: broker().zrange(key, 0, -1),
    b"hash": lambda key: broker().hgetall(key),
    b"stream": lambda key: broker().xrange(key),
    b"none": lambda key: "",
}


def erase(world, **which):
    """The receipt, once it has finished."""
    return finished(world, made(world.api.post("/erasures", which)))


def finished(world, erasure):
    def receipt():
        go_on_erasing()
        now = world.api.get(f"/erasures/{erasure['id']}").json()
        assert not now["error"]
        return now["status"] == "finished" and now

    return eventually(receipt, seconds=30)


def go_on_erasing():
    """One job of it, without the wait that it may have asked for."""
    Job.objects.filter(kind="erasure.finish").update(due_at=timezone.now())
    run_next("indexing", only={"kind": "erasure.finish"})


def export(api, **which):
    return made(api.post("/customers/export", which))


def archive_traces():
    """Those in the table now, with their own times."""
    kept, settings.TENET_TRACE_DAYS = settings.TENET_TRACE_DAYS, 0
    try:
        while Trace.objects.exists():
            apply_retention()
    finally:
        settings.TENET_TRACE_DAYS = kept


def age(rows, days, *fields):
    rows.update(**{field: F(field) - timedelta(days=days) for field in fields})


def a_night_passes():
    schedule_daily_jobs()
    Job.objects.filter(kind__in=_NOTHING_TO_DO_WITH_IT).delete()
    Job.objects.filter(queue="indexing").update(due_at=timezone.now())
    drain("indexing")


def everything(tenant):
    """What is stored of a tenant, and for all tenants, by where: each table, each file and each Redis key."""
    found = {}
    with connection.cursor() as cursor:
        schemas = ["public", tenant.schema_name]
        cursor.execute("SELECT schemaname, tablename FROM pg_tables WHERE schemaname = ANY(%s)", [schemas])
        for schema, table in cursor.fetchall():
            cursor.execute(f'SELECT whole::text FROM "{schema}"."{table}" whole ORDER BY 1')
            found[f"{schema}.{table}"] = "\n".join(row for (row,) in cursor.fetchall())
    for path in filter(Path.is_file, (settings.MEDIA_ROOT / tenant.schema_name).rglob("*")):
        content = path.read_bytes()
        content = zlib.decompressobj(31).decompress(content) if path.suffix == ".gz" else content
        found[f"file.{path.name}"] = content.decode(errors="replace")
    for key in broker().scan_iter():
        found[f"redis.{key}"] = f"{key} {_READ_REDIS[broker().type(key)](key)}"
    return found


def places_with(tenant, *markers):
    """A table by its name, and otherwise `file` or `redis`. PostgreSQL shows binary columns in hex."""
    forms = [form for marker in markers for form in (marker.lower(), marker.encode().hex())]
    return {
        place.split(".")[0] if place.startswith(("file.", "redis.")) else place.split(".")[1]
        for place, text in everything(tenant).items()
        if any(form in text.lower() for form in forms)
    }
