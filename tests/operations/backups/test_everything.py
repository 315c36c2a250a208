import json
import os
import signal
import subprocess
import sys
import tracemalloc
import uuid
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from django.conf import settings
from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.db import connection, transaction

from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.operations.backups import staging
from apps.operations.backups.making import back_up
from apps.prompts.built_in import sync_built_in_prompts
from apps.sources.documents import delete_document
from apps.tenants import history, new_schemas
from apps.tenants.access import SYSTEM
from apps.tenants.lifecycle import create_tenant
from apps.tenants.models import Tenant, User
from apps.tenants.schemas import applied_migrations
from tenet.local.services import database_url
from tests.belongings import furnish
from tests.local.homes import Home, free_port
from tests.operations.backups.asking import answer_to
from tests.operations.backups.contents import entries_of, own_things, rows_of, schema_names, stored_files
from tests.operations.installations import empty_installation, refusal, succeeds
from tests.sync.places import s3_error
from tests.sync.test_storage import storage  # noqa: F401 - a fixture
from tests.tenants.older import run_sql, without
from tests.world import World, eventually


def everything():
    sync_built_in_prompts()  # As every start does. The fixtures empty their table.
    return {"shared": rows_of("public")} | {
        tenant.slug: own_things(tenant) for tenant in Tenant.objects.all()
    }


def test_an_empty_installation_gets_every_row_file_index_and_counter(acme, neighbour, upload, file, tmp_path):
    upload(acme)
    upload(neighbour, "We close at five.")
    furnish(acme)
    before = everything()
    succeeds("backup", file)

    assert file.stat().st_mode & 0o777 == 0o600
    held = b"".join(entries_of(file).values())
    assert b"We open at nine." in held
    for secret in (settings.SECRET_KEY, "a-pasted-key"):
        assert secret.encode() not in held
    with empty_installation(tmp_path / "other"):
        succeeds("restore", file)
        assert everything() == before


def test_a_new_home_with_the_same_key_gives_the_same_answer(in_acme, upload, file, tmp_path):
    upload(in_acme, "The workshop opens at nine on Saturdays.")
    expected = answer_to(question := "When does the workshop open?")
    succeeds("backup", file, "--tenant", "acme")
    home = Home(tmp_path / "home")
    home.environment["TENET_SECRET_KEY"] = settings.SECRET_KEY
    try:
        for arguments in (["restore", file], ["ask", "--tenant", "acme", question, "--json"]):
            process = home.start("-m", "tenet", *arguments)
            printed, errors = process.communicate()
            assert process.returncode == 0, errors
    finally:
        home.close()
    assert (json.loads(printed)["text"], expected["result"]) == (expected["text"], "answered")


def test_replacing_everything_takes_the_flag_and_goes_back_in_time(acme, upload, file):
    upload(acme)
    before, schemas_before = everything(), schema_names()
    succeeds("backup", file)
    upload(acme, "Added since.", "later.txt")
    later = upload(World(tenant := create_tenant("later")))
    since = everything()

    assert "not empty (tenants: 3)" in refusal("restore", file)
    assert everything() == since
    succeeds("restore", file, "--replace")
    drain("indexing")
    assert (everything(), schema_names()) == (before, schemas_before)
    assert later.original.name.startswith(tenant.schema_name)
    assert not default_storage.exists(later.original.name)


def test_what_changes_during_a_backup_is_not_in_it_and_its_files_still_are(acme, neighbour, upload, file):
    document = upload(neighbour)
    before = own_things(neighbour.tenant)
    traces = f"{acme.tenant.schema_name}/traces"
    default_storage.save(f"{traces}/first", ContentFile(b"Before an erasure."))

    def change():
        with neighbour.enter():
            delete_document(document, actor=SYSTEM)
        User.objects.create(email="late@example.com")
        drain("indexing")
        connection.close()

    def meanwhile(line):
        if line.endswith("1 of 2: acme"):
            with ThreadPoolExecutor() as elsewhere:
                elsewhere.submit(change).result()
        if line.startswith("Copying the files of acme"):
            default_storage.save(f"{traces}/second", ContentFile(b"After it."))
            default_storage.delete(f"{traces}/first")

    assert back_up(file, report=meanwhile).warnings == []
    assert b"late@example.com" not in entries_of(file)["shared/tables/tenants_user.tsv"]
    assert entries_of(file)["tenants/acme/files/traces/second"] == b"After it."
    Job.objects.update(due_at="2020-01-01T00:00Z")
    drain("indexing")
    assert stored_files(neighbour.tenant) == {}
    succeeds("restore", file, "--tenant", "neighbour", "--replace")
    restored = own_things(neighbour.tenant)
    assert (restored["rows"], restored["files"]) == (before["rows"], before["files"])


def test_a_database_is_backed_up_as_it_is_and_its_shared_rows_are_migrated_later(database, file, tmp_path):
    older = without(("jobs", "0002_standing_jobs"))
    with empty_installation(tmp_path / "old"):
        assert "nothing to back up" in refusal("backup", file)
        with transaction.atomic():
            new_schemas.build_as_of("public", older)
            run_sql("CREATE SCHEMA t_old")
            new_schemas.build_as_of("t_old", older)
            run_sql(
                "INSERT INTO tenants_tenant VALUES (%s, 'old', 'Old', false, 't_old', '', now())",
                uuid.uuid4(),
            )
        succeeds("backup", file, "--tenant", "old")
        succeeds("backup", tmp_path / "whole.zip")
        assert applied_migrations("public") == older

        succeeds("restore", tmp_path / "whole.zip", "--replace")
        assert applied_migrations("public") == applied_migrations("t_old") == history.everything()
    assert "shared/tables/jobs_standingjob.tsv" not in entries_of(file)

    succeeds("restore", file)
    assert Tenant.objects.get(slug="old").name == "Old"
    assert applied_migrations("t_old") == history.everything()


def test_a_killed_restore_changes_nothing_and_can_be_run_again(acme, upload, file):
    upload(acme)
    succeeds("backup", file, "--tenant", "acme")
    upload(acme, "Added since.", "later.txt")
    since = everything()
    with psycopg.connect(database_url()) as blocker:
        blocker.execute("LOCK tenants_twofactorrule")  # The last step waits for it, halfway through.
        killed = subprocess.Popen([sys.executable, "-m", "tenet", "restore", file, "--replace"])
        eventually(lambda: run_sql("SELECT 1 FROM pg_locks WHERE NOT granted") or killed.poll() is not None)
        killed.kill()
        killed.wait()
    assert everything() == since
    assert staging.leftovers()

    succeeds("restore", file, "--replace")
    assert list(stored_files(acme.tenant).values()) == [b"We open at nine."]
    assert not staging.leftovers()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_backup_leaves_no_part_of_itself(acme, file, stop):
    command = ["env", "--default-signal=HUP", sys.executable, "-m", "tenet", "backup", file]
    with psycopg.connect(database_url()) as blocker:
        blocker.execute("LOCK tenants_twofactorrule")
        stopped = subprocess.Popen(command)
        eventually(lambda: run_sql("SELECT 1 FROM pg_locks WHERE NOT granted") or stopped.poll() is not None)
        assert list(file.parent.glob("*.partial"))
        stopped.send_signal(stop)
        stopped.wait()
    assert not list(file.parent.iterdir())


def test_files_in_s3_and_a_bucket_that_fails(acme, storage, upload, file, tmp_path):  # noqa: F811
    upload(acme)
    upload(acme, "Returns are free.", "fees.txt")
    kept = dict(storage.objects)
    storage.interfere = lambda request: "/documents/" in request.path and s3_error(403, "AccessDenied")
    assert "No backup was made" in refusal("backup", file, "--tenant", "acme")
    assert list(tmp_path.iterdir()) == []
    storage.interfere = lambda request: None
    succeeds("backup", file, "--tenant", "acme")

    storage.objects = {}
    with empty_installation(tmp_path / "other"):
        storage.interfere = lambda r: r.method == "PUT" and storage.objects and s3_error(403, "AccessDenied")
        assert "Nothing was restored" in refusal("restore", file)
        assert (storage.objects, Tenant.objects.count(), staging.leftovers()) == ({}, 0, [])

        storage.interfere = lambda request: None
        theirs = {f"tenet/{acme.tenant.schema_name}/documents/newer": b"The first installation's."}
        storage.objects = dict(theirs)
        succeeds("restore", file)
        assert storage.objects == kept | theirs


def test_a_large_file_and_a_large_table_are_never_held_in_memory(acme, file, tmp_path):
    size, large = 48 * 2**20, tmp_path / "large"
    large.touch()
    os.truncate(large, size)
    with large.open("rb") as content:
        name = default_storage.save(f"{acme.tenant.schema_name}/documents/large", File(content))
    table = f"{acme.tenant.schema_name}.inference_cachedreply"
    run_sql(f"INSERT INTO {table} SELECT n, repeat('x', 65536), '{{}}', now() FROM generate_series(1, 768) n")
    succeeds("backup", file, "--tenant", "acme")  # So that what is loaded only once is not counted.

    tracemalloc.start()
    try:
        succeeds("backup", file, "--tenant", "acme", "--replace")
        default_storage.delete(name)
        succeeds("restore", file, "--replace")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < size / 2
    assert (default_storage.size(name), run_sql(f"SELECT count(*) FROM {table}")) == (size, [(768,)])


def test_a_backup_says_when_it_lacks_files_or_the_key(acme, upload, file, settings, monkeypatch):
    monkeypatch.setenv("REDIS_URL", f"redis://127.0.0.1:{free_port()}")  # Its being down stops no backup.
    default_storage.delete(upload(acme).original.name)
    acme.api.post("/providers", {"name": "own", "kind": "openai", "credential": "a-key"})
    settings.SECRET_KEY = "another"
    printed = succeeds("backup", file)
    assert "Original files of acme that are not in the storage, and so not in the backup: 1." in printed
    assert "encrypted under another TENET_SECRET_KEY" in printed
