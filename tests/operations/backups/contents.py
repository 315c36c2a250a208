"""What an installation holds, as PostgreSQL's catalogue and the storage have it, and what a backup holds."""

import hashlib
import json
import zipfile

from django.core.files.storage import default_storage

from apps.tenants.files import files_in
from tests.tenants.older import run_sql

# A restore adds to these, or makes them anew.
_ITS_OWN = ("django_migrations", "django_session")
_ITS_TRACES = ("tenant.restored", "spaces.rebuild")


def rows_of(schema):
    found = {}
    for (table,) in run_sql("SELECT tablename FROM pg_tables WHERE schemaname = %s", schema):
        if table not in _ITS_OWN:
            rows = run_sql(f'SELECT to_jsonb(whole)::text FROM "{schema}"."{table}" whole ORDER BY 1')
            found[table] = [row for (row,) in rows if not any(trace in row for trace in _ITS_TRACES)]
    return found


def stored_files(tenant):
    found = {}
    for name in files_in(tenant.schema_name):
        with default_storage.open(name) as file:
            found[name] = file.read()
    return found


def own_things(tenant):
    schema = tenant.schema_name
    return {
        "rows": rows_of(schema),
        "files": stored_files(tenant),
        "indexes": run_sql("SELECT indexdef FROM pg_indexes WHERE schemaname = %s ORDER BY 1", schema),
        "sequences": run_sql(
            "SELECT sequencename, last_value FROM pg_sequences"
            " WHERE schemaname = %s AND sequencename NOT LIKE 'django%%' ORDER BY 1",
            schema,
        ),
    }


def schema_names():
    return run_sql("SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' ORDER BY 1")


def entries_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, change, *, reseal=False):
    """A copy whose entries and manifest `change` has altered. `reseal` makes the checksums fit again."""
    entries = entries_of(path)
    manifest = json.loads(entries.pop("manifest.json"))
    change(entries, manifest)
    parts = {"shared/": manifest["shared"]} | {f"tenants/{t['slug']}/": t for t in manifest["tenants"]}
    for folder, part in parts.items() if reseal else ():
        names = sorted(name for name in entries if name.startswith(folder))
        lines = "".join(f"{hashlib.sha256(entries[name]).hexdigest()}  {name}\n" for name in names)
        part["sha256"] = hashlib.sha256(lines.encode()).hexdigest()
    copy = path.with_name("rewritten.zip")
    with zipfile.ZipFile(copy, "w") as archive:
        for name, content in {**entries, "manifest.json": json.dumps(manifest)}.items():
            archive.writestr(name, content)
    return copy
