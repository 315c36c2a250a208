import os
import shutil
import stat
import tempfile
from pathlib import Path

import dj_database_url
import psutil
import psycopg
import pytest
import redis

from tenet.local.programs import programs_folder
from tests.local.homes import USER, is_alive, kill, leave, no_network, wait_for
from tests.stack import free_port


def sql(user, statement):
    # With the server's own settings: this process's PGOPTIONS would let a commit return before it is on disk.
    with psycopg.connect(user.database_url, options="") as connection:
        cursor = connection.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None


def valkey(user, *command):
    with redis.Redis.from_url(user.redis_url, decode_responses=True) as client:
        return client.execute_command(*command)


def sockets_of(user):
    return Path(dj_database_url.parse(user.database_url)["HOST"])


def test_the_servers_are_real_private_and_unprivileged(home):
    user = home.join(umask=0o077)
    sql(user, "CREATE EXTENSION vector")

    assert sql(user, "SELECT '[0,3]'::vector <-> '[4,0]'") == 5
    assert sql(user, "SHOW server_version").startswith("18.")
    assert sql(user, "SHOW listen_addresses") == ""
    assert valkey(user, "INFO")["tcp_port"] == 0
    assert valkey(user, "INFO")["maxmemory_policy"] == "noeviction"
    assert all(server.uids().effective != 0 for server in user.servers if is_alive(server))
    for folder in (home.folder, home.folder.parent, home.services, sockets_of(user).parent):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    leave(user)


def test_two_homes_run_side_by_side(new_home):
    first, second = new_home().join(), new_home().join()
    sql(first, "CREATE TABLE only_first ()")
    valkey(first, "SET", "only-first", "1")

    assert sql(second, "SELECT to_regclass('only_first')") is None
    assert valkey(second, "GET", "only-first") is None
    leave(first)
    assert sql(second, "SELECT 1") == 1
    leave(second)


def test_racing_processes_share_the_servers_and_the_last_out_stops_them(home):
    *others, last = [home.joined(user) for user in [home.start("-c", USER) for _ in range(4)]]
    started = sql(last, "SELECT pg_postmaster_start_time()")

    for user in others:
        leave(user)
    assert sql(last, "SELECT pg_postmaster_start_time()") == started
    assert valkey(last, "PING")

    leave(last)
    wait_for(lambda: not home.survivors())
    assert list(sockets_of(last).iterdir()) == []


def test_servers_orphaned_by_sigkill_are_adopted_and_then_stopped(home):
    killed = home.join()
    started = sql(killed, "SELECT pg_postmaster_start_time()")
    killed.kill()
    killed.wait()

    heir = home.join()
    assert sql(heir, "SELECT pg_postmaster_start_time()") == started
    leave(heir)
    wait_for(lambda: not home.survivors())


def test_data_survives_a_power_cut_whose_stale_pids_now_belong_to_another_process(home):
    user = home.join()
    assert {sql(user, f"SHOW {name}") for name in ("synchronous_commit", "fsync")} == {"on"}
    sql(user, "CREATE TABLE kept AS SELECT 42 AS answer")
    kill([psutil.Process(user.pid), *home.descendants(user)])
    bystander = home.start("-c", "input()", start_new_session=True)
    for name in ("postgresql.lock", "valkey.lock"):
        (home.services / name).write_text(str(bystander.pid))
    for path in (home.services / "postgresql/postmaster.pid", sockets_of(user) / ".s.PGSQL.5432.lock"):
        path.write_text(f"{bystander.pid}\n" + path.read_text().partition("\n")[2])

    after = home.join()
    assert sql(after, "SELECT answer FROM kept") == 42
    leave(after)
    assert bystander.poll() is None


def test_a_half_created_database_is_created_again(home):
    interrupted = home.start("-c", USER)
    wait_for((home.services / "postgresql.new/PG_VERSION").exists)
    home.descendants(interrupted)
    interrupted.kill()

    user = home.join()
    assert sql(user, "SELECT current_database()") == "tenet"
    leave(user)
    assert not (home.services / "postgresql.new").exists()


def test_a_server_that_cannot_start_says_why(home):
    leave(home.join())
    (home.services / "postgresql/PG_VERSION").write_text("12\n")

    assert "database files are incompatible" in home.refusal()


def test_a_long_odd_home_gets_a_short_socket_folder_that_nobody_else_can_prepare(new_home):
    home = new_home('Zoë\'s "help" desk, 100% $long ' + "x" * 150)
    first = home.join()
    short = sockets_of(first).parent
    assert stat.S_IMODE(short.stat().st_mode) == 0o700

    shutil.rmtree(short)  # As a cleaner of temporary files would.
    short.mkdir()
    short.chmod(0o777)
    second = home.join()

    assert sockets_of(second).parent != short
    assert sql(second, "SELECT 1") == 1
    leave(first)
    leave(second)
    short.rmdir()
    shutil.rmtree(sockets_of(second).parent)


def test_no_network_is_one_clear_line(home):
    with tempfile.TemporaryDirectory(dir="/tmp") as cache:
        refusal = home.refusal(env={"TENET_CACHE": cache, **no_network()})

    assert refusal.startswith("Error: Cannot download PostgreSQL and Valkey")
    assert "network" in refusal


@pytest.mark.skipif(os.geteuid() != 0, reason="only root runs the servers as another user")
def test_root_does_not_open_a_closed_folder_above_the_cache(home):
    closed = home.folder.parent
    user = home.join(env={"TENET_CACHE": str(closed / "cache")})

    assert sql(user, "SELECT 1") == 1
    assert stat.S_IMODE(closed.stat().st_mode) == 0o700
    leave(user)


def test_once_installed_the_servers_need_no_network(home):
    programs_folder()
    user = home.join(env=no_network())

    assert valkey(user, "PING")
    leave(user)


def test_a_home_that_cannot_be_made_is_named(home):
    home.folder.touch()

    assert f"Cannot keep data in {home.folder}" in home.refusal()


def test_redis_url_alone_replaces_only_valkey(home, tcp_redis_url):
    user = home.join(env={"REDIS_URL": tcp_redis_url})

    assert user.redis_url == tcp_redis_url
    assert sql(user, "SELECT 1") == 1
    assert not (home.services / "valkey.log").exists()
    leave(user)
    assert valkey(user, "PING")


def test_database_url_alone_replaces_only_postgresql(new_home):
    outside, home = new_home().join(), new_home()
    user = home.join(env={"DATABASE_URL": outside.database_url})

    assert user.database_url == outside.database_url
    assert valkey(user, "PING")
    assert not (home.services / "postgresql").exists()
    leave(user)
    assert sql(outside, "SELECT 1") == 1
    leave(outside)


@pytest.mark.parametrize(
    ("variable", "url", "cause"),
    [
        ("DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:{port}/db", "refused"),
        ("DATABASE_URL", "postgresql://me:hunter2%zz@127.0.0.1:{port}/db", "not of the form"),
        ("DATABASE_URL", "mysql://me:hunter2@127.0.0.1:{port}/db", "not of the form"),
        ("REDIS_URL", "redis://:hunter2@127.0.0.1:{port}", "refused"),
        ("REDIS_URL", "hunter2@127.0.0.1:{port}", "not of the form"),
    ],
)
def test_an_unusable_outside_service_is_one_line_without_its_password(home, variable, url, cause):
    refusal = home.refusal(env={variable: url.format(port=free_port())})

    assert refusal.startswith(f"Error: Cannot use {variable}")
    assert cause in refusal
    assert "hunter2" not in refusal
