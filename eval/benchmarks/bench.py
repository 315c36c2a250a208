"""What the benchmarks share: the data, the peers, a running Tenet and a stand-in provider."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from uuid import uuid4

import click
import httpx
import psutil

from apps.common.folders import home_folder
from apps.common.tenancy import enter_tenant
from apps.tenants.access import SYSTEM
from apps.tenants.keys import issue_key
from apps.tenants.lifecycle import create_tenant
from apps.tenants.models import Tenant
from eval.question_sets import Case, QuestionSet, public_set

PROJECT = Path(__file__).parents[2]
PEERS = ("litellm[proxy]", "llama-index-core", "llama-index-vector-stores-postgres")
_AGENCY = "dmv"
_BLOCK = 10


@dataclass(frozen=True)
class Running:
    url: str
    pid: int

    def client(self, tenant: Tenant) -> httpx.Client:
        with enter_tenant(tenant):
            key = issue_key("benchmark", actor=SYSTEM).secret
        headers, limits = {"Authorization": f"Bearer {key}"}, httpx.Limits(max_connections=None)
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, limits=limits, timeout=120)

    def processes(self) -> list[psutil.Process]:
        """With PostgreSQL and Valkey, which this process started."""
        found = set(tree(self.pid))
        for child in psutil.Process().children():
            if child.name().startswith(("postgres", "valkey")):
                found.update(tree(child.pid))
        return list(found)


@dataclass(frozen=True)
class Bench:
    data: Path
    peers_folder: Path
    shrink: int

    def sized(self, count: int) -> int:
        return max(count // self.shrink, 2)

    @cached_property
    def doc2dial(self) -> QuestionSet:
        return public_set(self.data, "doc2dial", None)

    @cached_property
    def questions(self) -> Sequence[Case]:
        """One agency's, opening questions and follow-ups alike."""
        asked = [case for case in self.doc2dial.cases if case.tenant == _AGENCY]
        return asked[: self.sized(100)]

    def help_centre(self) -> Tenant:
        """That agency's pages, indexed."""
        next(replace(self.doc2dial, cases=self.questions[:1]).ask(str))
        return Tenant.objects.get(slug=f"eval-doc2dial-{_AGENCY}")

    def peer(self, program: str) -> Path:
        python = self.peers_folder / "bin" / "python"
        if not python.exists():
            uv = shutil.which("uv") or str(PROJECT / ".tools" / "uv")
            subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, self.peers_folder], check=True)
            subprocess.run([uv, "pip", "install", "--quiet", "--python", python, *PEERS], check=True)
        return python.with_name(program)


def in_blocks(cases: Sequence[Case]) -> list[Sequence[Case]]:
    """For two sides to take turns at, since a shared machine's speed drifts."""
    return [cases[start : start + _BLOCK] for start in range(0, len(cases), _BLOCK)]


def new_tenant(name: str) -> Tenant:
    return create_tenant(f"{name}-{uuid4().hex[:8]}")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def started(command: Sequence[str | Path], ready_at: str, **environment: str) -> Iterator[int]:
    """Yields the process's id once that address answers."""
    with (home_folder() / "benchmarks.log").open("a") as log:
        process = subprocess.Popen(command, env=os.environ | environment, stdout=log, stderr=log, cwd=PROJECT)
    try:
        with httpx.Client(trust_env=False) as client:
            while not _answers(client, ready_at):
                if process.poll() is not None:
                    raise click.ClickException(f"{command[0]} did not start. See {log.name}.")
                time.sleep(0.1)
        yield process.pid
    finally:
        process.send_signal(signal.SIGTERM)
        process.wait()


@contextmanager
def tenet_up(provider_url: str = "", **environment: str) -> Iterator[Running]:
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [sys.executable, "-m", "tenet", "up", "--no-demo", "--port", str(port)]
    allowed = httpx.URL(provider_url).netloc.decode()
    with started(command, f"{url}/readyz", TENET_ALLOW_HOSTS=allowed, **environment) as pid:
        yield Running(url, pid)


@contextmanager
def provider(*, seconds: float) -> Iterator[str]:
    url = f"http://127.0.0.1:{(port := free_port())}/v1"
    with started([sys.executable, "-m", "tests.paced_model", str(port), str(seconds)], f"{url}/models"):
        yield url


def route_to(url: str, feature: str, api: httpx.Client) -> None:
    name, prices = f"paced-{uuid4().hex[:8]}", {"*": {"input": 1, "output": 2}}
    body = {"name": name, "kind": "openai-compatible", "base_url": url, "credential": "any", "prices": prices}
    api.post("/providers", json=body).raise_for_status()
    api.put(f"/routes/{feature}", json={"models": [f"{name}/small"]}).raise_for_status()


def ask(api: httpx.Client, case: Case) -> httpx.Response:
    return api.post(
        "/ask", json={"question": case.question, "history": [vars(said) for said in case.history]}
    )


def turn_seconds(api: httpx.Client, cases: Sequence[Case]) -> list[float]:
    """One at a time, as a caller waits for them, after one that is not counted."""
    ask(api, cases[-1])
    return [ask(api, case).raise_for_status().elapsed.total_seconds() for case in cases]


def tree(pid: int) -> list[psutil.Process]:
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def _answers(client: httpx.Client, url: str) -> bool:
    with suppress(httpx.TransportError):
        return client.get(url).is_success
    return False
