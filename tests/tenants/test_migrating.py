import subprocess
import sys

import psycopg
import pytest
from click.testing import CliRunner

from apps.tenants import history, lifecycle
from apps.tenants.schemas import applied_migrations, tenants_behind
from tenet.cli import main
from tenet.local.services import database_url
from tests.tenants.older import MISSING, older_tenant, run_sql
from tests.world import eventually


@pytest.fixture
def older(database, monkeypatch):
    # An older tenant may lack the tables that these steps read when the test's tenants are deleted.
    yield older_tenant
    monkeypatch.setattr(lifecycle, "last_tenant_steps", [])
    for tenant in tenants_behind():
        lifecycle.delete_tenant(tenant, actor=lifecycle.SYSTEM)


def start_migrating():
    command = [sys.executable, "-m", "tenet", "migrate"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def waiting():
    return run_sql("SELECT count(*) FROM pg_locks WHERE NOT granted")[0][0]


def behind():
    return [tenant.slug for tenant in tenants_behind()]


def test_a_killed_run_is_taken_up_where_it_stopped_even_by_two_at_once(older):
    _, second, _ = tenants = [older(slug) for slug in ("first", "second", "third")]
    with psycopg.connect(database_url()) as blocker:
        blocker.execute("LOCK t_second.sources_document")
        killed = start_migrating()
        eventually(lambda: waiting() or killed.poll() is not None)
        killed.kill()
        assert killed.communicate()[0].splitlines() == [
            "Migrating tenant 1 of 3: first",
            "Migrating tenant 2 of 3: second",
        ]
        assert behind() == ["second", "third"]
        assert MISSING not in applied_migrations(second.schema_name)

        both = [start_migrating(), start_migrating()]
        for process in both:
            assert process.stdout.readline() == "Migrating tenant 1 of 2: second\n"
    printed = [process.communicate()[0] for process in both]

    assert [process.returncode for process in both] == [0, 0], printed
    assert behind() == []
    for tenant in tenants:
        assert applied_migrations(tenant.schema_name) == history.everything()
        recorded = run_sql(f"SELECT count(*) FROM {tenant.schema_name}.django_migrations")
        assert recorded == [(len(history.everything()),)]


def test_a_tenant_that_fails_is_named_and_stops_neither_the_others_nor_other_commands(older):
    older("broken")
    older("sound")
    run_sql("CREATE TABLE t_broken.document_restricted ()")

    failed = CliRunner().invoke(main, ["migrate"])
    assert failed.exit_code == 1
    assert (
        'The tenant broken was not migrated, and is as it was: relation "document_restricted" already exists'
        in failed.output
    )
    assert behind() == ["broken"]
    assert CliRunner().invoke(main, ["tenant", "list"]).exit_code == 0

    run_sql("DROP TABLE t_broken.document_restricted")
    mended = CliRunner().invoke(main, ["migrate"])
    assert (mended.exit_code, mended.stdout) == (0, "Tenants migrated: 1.\nThe database is up to date.\n")


def test_lost_tables_are_not_replaced_by_empty_ones(older):
    older("lost")
    run_sql("DROP SCHEMA t_lost CASCADE")
    assert "its tables are missing" in CliRunner().invoke(main, ["migrate"]).output
    assert applied_migrations("t_lost") == frozenset()
    assert CliRunner().invoke(main, ["tenant", "delete", "lost", "--yes"]).exit_code == 0
    assert behind() == []
