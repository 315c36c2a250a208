"""Starts and stops the PostgreSQL and Valkey of one home. Callers take turns, under the home's lock.

Every process of a server inherits that server's lock, so the server is alive exactly while the lock is held.
No pid is trusted otherwise, which makes whatever a crash or a power cut leaves behind harmless.
"""

import os
import re
import shutil
import signal
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from apps.common.errors import Unavailable
from tenet.local.account import Launcher, launcher
from tenet.local.home import services_folder, socket_folder
from tenet.local.locks import holding, is_held
from tenet.local.output import report
from tenet.local.probes import database_problem, redis_problem
from tenet.local.programs import programs_folder

START_SECONDS = 300  # Replaying the write-ahead log after a crash can take minutes.
STOP_SECONDS = 30
POLL_SECONDS = 0.02
CAUSE = re.compile(r"(PANIC|FATAL|error):(?! +the database system is)")  # Not the refusals of our own probes.


class Server(ABC):
    name: str
    variable: str  # Names an outside server to use in place of this one.
    socket_name: str

    def __init__(self) -> None:
        self.folder = services_folder()
        self.socket = socket_folder() / self.socket_name
        self.lock = self.folder / f"{self.name.lower()}.lock"
        self.log = self.folder / f"{self.name.lower()}.log"

    @property
    @abstractmethod
    def url(self) -> str: ...

    @staticmethod
    @abstractmethod
    def problem(url: str) -> str | None:
        """Why the server at this address cannot be used, if it cannot."""

    @abstractmethod
    def prepare(self, programs: Path, launch: Launcher) -> list[str | Path]:
        """Readies the server's files and returns its command."""

    def is_running(self) -> bool:
        return is_held(self.lock) and self.socket.exists()

    def ensure_running(self) -> None:
        if self.is_running() and self._wait_until_ready():
            return
        self.stop()
        self._start()
        if not self._wait_until_ready():
            raise self._failure()

    def stop(self) -> None:
        for stop_signal in (signal.SIGINT, signal.SIGQUIT, signal.SIGKILL):
            if not is_held(self.lock):
                break
            if pid := self.lock.read_text():
                with suppress(ProcessLookupError):
                    os.killpg(int(pid), stop_signal)
            deadline = time.monotonic() + STOP_SECONDS
            while is_held(self.lock) and time.monotonic() < deadline:
                time.sleep(POLL_SECONDS)
        if is_held(self.lock):
            raise Unavailable(f"{self.name} does not stop. End the processes that have {self.lock} open.")

    def _start(self) -> None:
        programs = programs_folder()
        if self.log.exists():
            self.log.replace(self.log.with_suffix(".previous.log"))
        for stale in self.socket.parent.glob(f"{self.socket_name}*"):
            stale.unlink()
        try:
            with holding(self.lock) as lock, launcher(self.log, lock=lock) as launch:
                self.lock.write_text("")
                process = self._spawn(launch, self.prepare(programs, launch))
        except OSError as error:
            raise Unavailable(f"{self.name} did not start: {error}") from error
        threading.Thread(target=process.communicate, daemon=True).start()  # Reaps it when it ends.

    def _spawn(self, launch: Launcher, command: list[str | Path]) -> subprocess.Popen[bytes]:
        # It waits for a line of input, so it never runs unless its pid was recorded for `stop`.
        process = launch.start(["/bin/sh", "-c", 'read -r go && exec "$@"', "sh", *command])
        self.lock.write_text(str(process.pid))
        if process.stdin:
            process.stdin.write(b"\n")
            process.stdin.flush()
        return process

    def _wait_until_ready(self) -> bool:
        """False if the server ended first."""
        deadline = time.monotonic() + START_SECONDS
        while is_held(self.lock):
            if (problem := self.problem(self.url)) is None:
                return True
            if time.monotonic() > deadline:
                raise Unavailable(f"{self.name} does not answer: {problem}. See {self.log}")
            time.sleep(POLL_SECONDS)
        return False

    def _failure(self) -> Unavailable:
        lines = self.log.read_text(errors="replace").strip().splitlines() or ["it gave no reason"]
        cause = next((line for line in lines if CAUSE.search(line)), lines[-1])
        return Unavailable(f"{self.name} did not start: {cause.strip()}. See {self.log}")


class Postgres(Server):
    name = "PostgreSQL"
    variable = "DATABASE_URL"
    socket_name = ".s.PGSQL.5432"
    problem = staticmethod(database_problem)

    @property
    def url(self) -> str:
        return f"postgresql://tenet@{quote(str(self.socket.parent), safe='')}:5432/tenet"

    def prepare(self, programs: Path, launch: Launcher) -> list[str | Path]:
        data = self.folder / "postgresql"
        if not data.exists():
            self._create(data, programs, launch)
        (data / "postmaster.pid").unlink(missing_ok=True)  # After a reboot its pid may be anybody's.
        return [
            programs / "postgres",
            *("-D", launch.share(data)),
            f"--unix_socket_directories={launch.share(self.socket.parent)}",
            "--listen_addresses=",
            "--random_page_cost=1.1",  # The default, for spinning disks, scans a table to join a few rows.
            "--shared_buffers=256MB",
        ]

    def _create(self, data: Path, programs: Path, launch: Launcher) -> None:
        report(f"Creating the database in {data}")
        draft = data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        shared = launch.share(draft)
        # Only this user can reach the socket, so there is no password to keep.
        options = ["--username=tenet", "--auth-local=trust", "--auth-host=reject", "--set=timezone=UTC"]
        locale = ["--encoding=UTF8", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        self._run(launch, [programs / "initdb", "-D", shared, *options, *locale])
        single = ["--single", "-D", shared, "--exit_on_error=on", "postgres"]
        self._run(launch, [programs / "postgres", *single], b"CREATE DATABASE tenet\n")
        draft.rename(data)

    def _run(self, launch: Launcher, command: list[str | Path], given: bytes = b"") -> None:
        process = self._spawn(launch, command)
        process.communicate(given)
        if process.returncode != 0:
            raise self._failure()


class Valkey(Server):
    name = "Valkey"
    variable = "REDIS_URL"
    socket_name = "valkey.sock"
    problem = staticmethod(redis_problem)

    @property
    def url(self) -> str:
        return f"unix://{self.socket}"

    def prepare(self, programs: Path, launch: Launcher) -> list[str | Path]:
        sockets = launch.share(self.socket.parent)
        return [
            programs / "valkey-server",
            *("--port", "0"),
            *("--unixsocket", f"{sockets}/{self.socket_name}"),
            *("--dir", sockets),
            *("--maxmemory-policy", "noeviction"),
            *("--save", ""),  # Promised work is in PostgreSQL, and the sweep finds what Valkey forgets.
        ]
