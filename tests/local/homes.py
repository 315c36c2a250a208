"""Runs real Tenet processes in a home of their own."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.stack import free_port

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 240
NOT_INHERITED = (
    "DATABASE_URL",
    "REDIS_URL",
    "TENET_PUBLIC_URL",
    "TENET_SECRET_KEY",
    "DJANGO_SETTINGS_MODULE",
    "PGOPTIONS",
    "PYTHONDONTWRITEBYTECODE",  # It makes every start several times slower.
)

# Uses the services until its input closes.
USER = """
import sys
from apps.common.errors import TenetError
from tenet.local.services import database_url, redis_url, running_services
try:
    with running_services():
        print(database_url(), redis_url(), flush=True)
        sys.stdin.read()
except TenetError as error:
    sys.exit(f"Error: {error}")
"""


def wait_for(condition, explain=lambda: "it never happened"):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)
    return value


def no_network():
    """Sends every download to a loopback port where nothing listens."""
    proxy = f"http://127.0.0.1:{free_port()}"
    return {"HTTPS_PROXY": proxy, "https_proxy": proxy, "NO_PROXY": "", "no_proxy": ""}


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: not any(map(is_alive, processes)))


class Home:
    def __init__(self, folder):
        self.folder = folder
        self.services = folder / "services"
        self.environment = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
        self.environment["TENET_HOME"] = str(folder)
        self._started = []
        self._seen = set()

    def start(self, *arguments, env=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [sys.executable, *arguments], env=self.environment | (env or {}), text=True, **pipes | options
        )
        self._started.append(process)
        return process

    def join(self, **options):
        return self.joined(self.start("-c", USER, **options))

    def joined(self, user):
        line = user.stdout.readline()
        assert line, user.stderr.read()
        user.database_url, user.redis_url = line.split()
        user.servers = self.descendants(user)
        return user

    def refusal(self, *arguments, **options):
        """The last line of a command that fails without a traceback."""
        process = self.start(*(arguments or ("-c", USER)), **options)
        _, errors = process.communicate(timeout=PATIENCE_SECONDS)
        assert process.returncode != 0
        assert "Traceback" not in errors
        return errors.splitlines()[-1]

    def descendants(self, process):
        found = psutil.Process(process.pid).children(recursive=True)
        self._seen.update(found)
        return found

    def survivors(self):
        return [process for process in self._seen if is_alive(process)]

    def close(self):
        for process in self._started:
            if process.poll() is None:
                self.descendants(process)
                process.kill()
        # A killed PostgreSQL would leave its shared memory behind.
        for process in self.survivors():
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        kill(psutil.wait_procs(self.survivors(), timeout=3)[1])
        for process in self._started:
            with process:
                pass


def leave(user):
    _, errors = user.communicate(timeout=PATIENCE_SECONDS)
    assert user.returncode == 0, errors
