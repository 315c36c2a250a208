"""The drills' own `tenet up`. A victim is only ever looked for among that process's children."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import click
import psutil

from eval.drills.waiting import wait_until
from tenet.local.ports import LOOPBACK

WEB, TURN_WORKER, INDEXING_WORKER = "web", "turns,sends", "indexing"
POSTGRESQL, REDIS = "postgres", "valkey-server"


@dataclass(frozen=True)
class Stack:
    url: str
    supervisor: psutil.Process

    def child(self, word: str) -> psutil.Process:
        for child in self.supervisor.children():
            with suppress(psutil.NoSuchProcess):
                if word in (child.name(), *child.cmdline()) and child.status() != psutil.STATUS_ZOMBIE:
                    return child
        raise click.ClickException(f"The stack has no {word!r} process, though no fault has ended it.")


@contextmanager
def paused(process: psutil.Process) -> Iterator[None]:
    process.suspend()
    try:
        yield
    finally:
        process.resume()


@contextmanager
def running_stack(allowed: Sequence[str], log: Path) -> Iterator[Stack]:
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    # All of the widget's visitors have one address.
    settings = {"TENET_ALLOW_HOSTS": ",".join(allowed), "TENET_ADDRESS_MESSAGES_PER_MINUTE": "100000"}
    command = [sys.executable, "-m", "tenet", "up", "--no-demo", "--port", str(port)]
    with log.open("w") as output:
        # Linux compares priorities within a session. In ours, its indexing would wait for all else there.
        process = subprocess.Popen(
            command, env=os.environ | settings, stdout=output, stderr=output, start_new_session=True
        )
    try:
        while not wait_until(lambda: "Tenet is ready" in log.read_text() or process.poll() is not None):
            click.echo("Tenet is still starting", err=True)  # The first start downloads the models.
        if process.poll() is not None:
            raise click.ClickException(f"Tenet did not start:\n{log.read_text()}")
        yield Stack(f"http://{LOOPBACK}:{port}", psutil.Process(process.pid))
    finally:
        process.terminate()
        process.wait()
