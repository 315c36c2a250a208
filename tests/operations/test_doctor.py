"""Each problem is really caused, and must be named under its check."""

import json
import os
import signal
import subprocess
import sys
import uuid
from contextlib import ExitStack, contextmanager
from datetime import timedelta

import psycopg
from django.conf import settings
from django.core.files.base import ContentFile
from django.utils import timezone

from apps.common.broker import broker
from apps.inference.providers import add_provider
from apps.inference.routes import set_route
from apps.jobs import standing
from apps.jobs.models import Job, Queue
from apps.jobs.presence import Heartbeat, has_worker
from apps.jobs.runner import drain
from apps.sources.documents import put_file
from apps.sources.models import EmbeddingSpace
from apps.surfaces.bridge import health
from apps.surfaces.models import Health, Surface
from apps.tenants.access import SYSTEM
from apps.tenants.lifecycle import create_tenant
from apps.tenants.models import Tenant
from tenet.bootstrap import close_database
from tenet.doctor import CHECKS, machine
from tenet.local.pool import name_for_pool
from tenet.local.services import database_url
from tests.local.homes import ROOT, Home, free_port
from tests.operations.installations import empty_installation, succeeds, tenet
from tests.scripted import fails
from tests.sync.places import s3_error
from tests.sync.test_storage import storage  # noqa: F401 - a fixture
from tests.tenants.older import MISSING, run_sql
from tests.world import database_dump, eventually


def by_check(printed, status):
    report, found = json.loads(printed), {}
    for each in report["findings"]:
        assert each["fix"]
        said = " ".join(filter(None, [each["level"], each["tenant"], each["message"], each["fix"]]))
        found[each["check"]] = found.get(each["check"], "") + said + "\n"
    assert status == (not report["ok"]) == any(each["level"] == "problem" for each in report["findings"])
    return found | {"skipped": report["skipped"], "ok": report["ok"]}


def examined():
    result = tenet("doctor", "--json")
    return by_check(result.stdout, result.exit_code)


def examined_in(folder, **variables):
    process = Home(folder).start("-m", "tenet", "doctor", "--json", env=variables)
    printed, errors = process.communicate()
    assert errors == ""
    return by_check(printed, process.returncode)


@contextmanager
def workers_on(*queues):
    heartbeat = Heartbeat(queues)
    heartbeat.start()
    eventually(lambda: all(map(has_worker, queues)))
    yield
    heartbeat.stop()


def test_a_new_home_is_calm_and_is_not_even_created(tmp_path):
    found = examined_in(tmp_path / "home", TENET_CACHE=str(tmp_path / "cache"))
    assert found["ok"]
    assert "no database yet" in found["database"]
    assert "tenet download" in found["models"]
    assert list(tmp_path.iterdir()) == []


def test_every_wrong_setting_and_unreachable_server_is_named_at_once(tmp_path):
    closed = f"127.0.0.1:{free_port()}"
    (tmp_path / "secret-key").write_text("short")
    (tmp_path / "secret-key").chmod(0o644)
    (tmp_path / "files").touch()
    found = examined_in(
        tmp_path,
        TENET_MAX_PAGES="many",
        TENET_LOG_LEVEL="loud",
        TENET_PUBLIC_URL="http://support.example.com",
        TENET_EMAIL_URL=f"smtp://user:hunter2@{closed}",
        TENET_CACHE=str(tmp_path / "files" / "cache"),
        DATABASE_URL=f"postgresql://user:hunter2@{closed}/tenet",
        REDIS_URL=f"redis://:hunter2@{closed}/0",
    )
    assert "Correct TENET_MAX_PAGES" in found["settings"]
    assert "Correct TENET_LOG_LEVEL" in found["settings"]
    for check in ("home", "public-url", "mail", "storage", "models", "database", "redis"):
        assert found[check].startswith("problem"), check
    assert "under 50 characters" in found["security"]
    assert "migrations" in found["skipped"]
    assert "hunter2" not in str(found)


def test_a_healthy_installation_gets_every_check_and_is_not_changed(acme, model, mailbox):
    acme.learn()
    model.serve(acme, provider={"credential": "a-key"})
    before = database_dump()
    found = examined()
    assert set(found) - {"disk"} == {"ok", "skipped", "processes"}
    assert (found["ok"], found["skipped"]) == (True, [])
    assert "Tenet is not running" in found["processes"]
    assert succeeds("doctor").endswith("No problems found.\n")
    assert (database_dump(), model.calls()) == (before, [])


def test_missing_processes_lag_and_dead_letters(acme):
    long_ago = timezone.now() - timedelta(minutes=10)
    Job.objects.create(tenant=acme.tenant, kind="turn.run", queue="turns", due_at=long_ago)
    Job.objects.create(tenant=acme.tenant, kind="turn.run", queue="turns", dead_at=long_ago)
    with acme.enter():
        standing.want(uuid.uuid4(), exclusive="a bot")
    with workers_on("turns", "sends"):
        found = examined()
    for expected in ("tenet worker --queues indexing", "tenet scheduler", "tenet gateway"):
        assert expected in found["processes"]
    assert "--queues turns" not in found["processes"]
    assert "turns queue is 10 min behind" in found["queues"]
    assert "Jobs of acme that were given up: 1." in found["dead-letters"]


def test_a_scheduler_is_seen_to_run_and_to_hang(database):
    with workers_on(*Queue.values), subprocess.Popen([sys.executable, "-m", "tenet", "scheduler"]) as process:
        try:
            eventually(lambda: "processes" not in examined())
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)
            for key in broker().keys("scheduler.*"):
                assert 0 < broker().ttl(key) <= 60
                broker().delete(key)
            assert "No scheduler has finished a round" in examined().get("processes", "")
            assert run_sql("SELECT 1 FROM pg_stat_activity WHERE application_name ~ '^tenet scheduler .* 4$'")
        finally:
            process.kill()


def test_connections_that_idle_processes_may_yet_open_are_counted(database):
    close_database()
    [(most,)] = run_sql("SELECT current_setting('max_connections')::int - 3")
    with ExitStack() as stack:

        def with_a_process_of(size):
            name = name_for_pool("tenet web", size)
            for _ in range(2):
                stack.enter_context(psycopg.connect(database_url(), application_name=name))
            return examined().get("connections", "")

        assert with_a_process_of(most - 30) == ""
        assert with_a_process_of(20).startswith("note Under load")
        assert with_a_process_of(20).startswith("problem Under load")


def test_a_tenants_troubles_are_named_with_the_tenant(acme, model):
    model.serve(acme)
    model.will(chat=fails(500))
    for _ in range(3):
        acme.api.post("/chat", {"messages": [{"role": "user", "content": "Hello"}]})
    with acme.enter():
        add_provider("own", "openai", credential="env://TENET_SECRET_ACME__UNSET", actor=SYSTEM)
        set_route("answer", ["own/large"], actor=SYSTEM)
        put_file(ContentFile(b"%PDF-1.4 and no more", "broken.pdf"))
        bot = Surface.objects.create(kind="telegram", name="Bot", secrets={"bot_token": "file://gone"})
        health.note_denial(
            Health.objects.create(surface=bot, asked_at=timezone.now()), "Its token is refused."
        )
        EmbeddingSpace.objects.update(search_error="The store does not answer.")
    drain("indexing")

    found = examined()
    assert "problem acme A secret of the provider 'own' is missing" in found["references"]
    assert "A secret of the surface 'Bot' is missing" in found["references"]
    assert "problem acme The route for answer cannot use own/large" in found["routes"]
    assert "The last 3 model calls for chat failed" in found["routes"]
    assert "problem acme The surface 'Bot' (telegram) is failing. Its token is refused." in found["surfaces"]
    assert "The store does not answer." in found["search"]
    assert "note acme Documents that could not be read: 1." in found["documents"]
    assert "neighbour" not in str(found)


def test_a_key_that_does_not_decrypt_and_one_that_is_only_old(in_acme, settings):
    add_provider("own", "openai", credential="a-pasted-key", actor=SYSTEM)
    old, settings.SECRET_KEY = settings.SECRET_KEY, uuid.uuid4().hex * 2
    assert (
        "problem acme The key does not decrypt these stored secrets: 'Provider own'"
        in examined()["secret-key"]
    )
    settings.SECRET_KEY_FALLBACKS = [old]
    found = examined()
    assert (found["ok"], "tenet secret rotate" in found["secret-key"]) == (True, True)


def test_the_servers_limits_a_full_disk_and_a_closed_bucket(database, storage, monkeypatch):  # noqa: F811
    assert "storage" not in examined()
    assert storage.objects == {}
    storage.interfere = lambda request: s3_error(403, "AccessDenied")
    monkeypatch.setattr(machine, "LOW_BYTES", 2**62)
    monkeypatch.setattr(machine, "NEARLY_FULL_BYTES", 2**62)
    close_database()  # The pool's idle connections would be counted, and then be gone.
    with ExitStack() as stack:
        broker().config_set("maxmemory-policy", "allkeys-lru")
        stack.callback(broker().config_set, "maxmemory-policy", "noeviction")
        [(used,)] = run_sql("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
        for _ in range(int(run_sql("SHOW max_connections")[0][0]) - used - 3):
            stack.enter_context(psycopg.connect(database_url()))
        found = examined()
    assert "eviction policy is allkeys-lru" in found["redis"]
    assert "Raise its max_connections" in found["connections"]
    assert found["disk"].startswith("problem")
    assert "AccessDenied" in found["storage"]


def test_a_database_that_is_new_old_behind_or_ahead(services, tmp_path, monkeypatch):
    monkeypatch.setenv("TENET_SECRET_KEY", settings.SECRET_KEY)
    with empty_installation(tmp_path):
        found = examined()
        assert (found["ok"], "no tables yet" in found["migrations"]) == (True, True)
        assert run_sql("SELECT 1 FROM pg_tables WHERE schemaname = 'public'") == []

        succeeds("migrate")
        behind, lost = create_tenant("behind"), create_tenant("lost")
        Tenant.objects.filter(id=behind.id).update(schema_version="older")
        run_sql(f"ALTER SCHEMA {lost.schema_name} RENAME TO tenet_replaced_lost")
        run_sql("UPDATE pg_extension SET extversion = '0.7.4' WHERE extname = 'vector'")
        monkeypatch.delenv("TENET_SECRET_KEY")
        found = examined()
        assert "ALTER EXTENSION vector UPDATE" in found["database"]
        assert "have not been migrated: behind." in found["migrations"]
        assert "are missing: lost." in found["migrations"]
        assert "one was cut off" in found["migrations"]
        assert "has no secret-key" in found["secret-key"]
        assert not (tmp_path / "secret-key").exists()
        succeeds("migrate")
        assert "cut off" not in examined()["migrations"]

        run_sql("DELETE FROM django_migrations WHERE app = %s AND name = %s", *MISSING)
        assert "not been applied: sources.0003_restricted_documents" in examined()["migrations"]
        run_sql("INSERT INTO django_migrations (app, name, applied) VALUES ('jobs', '9999_later', now())")
        assert "A newer Tenet has migrated" in examined()["migrations"]


def test_a_user_who_can_add_neither_pgvector_nor_schemas(services, tmp_path):
    with empty_installation(tmp_path):
        run_sql(f"CREATE ROLE {(user := f'user_{uuid.uuid4().hex}')} LOGIN")
        url = os.environ["DATABASE_URL"].replace("//tenet@", f"//{user}@")
        found = examined_in(tmp_path / "home", DATABASE_URL=url)
    assert "CREATE EXTENSION vector" in found["database"]
    assert "cannot create schemas" in found["database"]


def test_the_manual_has_every_check():
    manual = (ROOT / "docs/reference/doctor.md").read_text()
    assert [check for check in CHECKS if f"| `{check}` |" not in manual] == []
