"""`python -m eval.speed`: how long the product takes, measured from outside, as a user meets it."""

import json
import os
import signal
import socket
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import click
import httpx

WARM_STARTS = 5
BACKLOG = 1_200
_PROJECT = Path(__file__).parent.parent


@dataclass(frozen=True)
class Checkout:
    folder: Path
    environment: dict[str, str]

    def run(self, *arguments: str) -> Any:
        command = [str(self.folder / "run"), *arguments, "--json"]
        return json.loads(
            subprocess.run(command, env=self.environment, capture_output=True, check=True).stdout
        )

    def new_tenant(self, address: str, slug: str) -> httpx.Client:
        headers = {"Authorization": f"Bearer {self.run('tenant', 'create', slug)['api_key']}"}
        return httpx.Client(base_url=address, headers=headers, timeout=120)

    @contextmanager
    def up(self) -> Iterator[str]:
        """Yields the API's address once Tenet says that it is ready."""
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        command = [str(self.folder / "run"), "--port", str(port)]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                if not any("is ready" in line for line in process.stdout or ()):
                    raise click.ClickException("Tenet did not start.")
                yield f"http://127.0.0.1:{port}/api/v1"
            finally:
                process.send_signal(signal.SIGTERM)
                process.communicate()


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True, help="The public sets.")
@click.option("--tenant", default="dmv", show_default=True, help="Which doc2dial tenant to ask.")
def main(data: Path, tenant: str) -> None:
    """Clone the last commit and run it with empty caches."""
    with TemporaryDirectory(prefix="tenet-speed-") as temporary:
        Path(temporary).chmod(0o755)  # As root, PostgreSQL's own user must reach the programs.
        started = time.perf_counter()
        checkout = _fresh_clone(Path(temporary))
        with checkout.up():
            turn = checkout.run("ask", "--tenant", "demo", "How long do I have to return a bike?")
            print(f"Clone to first answer: {time.perf_counter() - started:.0f} s ({turn['result']})")
        starts = [_time_start(checkout) for _ in range(WARM_STARTS)]
        median = statistics.median(starts)
        print(f"Warm start: median {median:.1f} s, slowest {max(starts):.1f} s, n={len(starts)}")
        with checkout.up() as address:
            pages, cases = (
                _rows(data / "doc2dial" / f"{name}.jsonl", tenant) for name in ("corpus", "cases")
            )
            with checkout.new_tenant(address, tenant) as api, checkout.new_tenant(address, "busy") as busy:
                _index(api, pages)
                _time_turns(api, cases)
                _build_backlog(busy, pages)
                _time_turns(api, cases[:20])
                print(f"  Meanwhile, another tenant had over {_pending(busy):,} documents queued")


def _fresh_clone(folder: Path) -> Checkout:
    subprocess.run(["git", "clone", "--quiet", str(_PROJECT), str(folder / "tenet")], check=True)  # noqa: S607
    empty = {
        name: str(folder / name.lower()) for name in ("TENET_HOME", "TENET_CACHE", "UV_CACHE_DIR", "HF_HOME")
    }
    inherited = {
        name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")
    }
    return Checkout(folder / "tenet", inherited | empty)


def _time_start(checkout: Checkout) -> float:
    started = time.perf_counter()
    with checkout.up():
        return time.perf_counter() - started


def _index(api: httpx.Client, pages: list[dict[str, Any]]) -> None:
    started = time.perf_counter()
    for page in pages:
        _add(api, page["id"], page)
    while _pending(api):
        time.sleep(0.5)
    words = sum(len(page["text"].split()) for page in pages)
    print(f"Indexing: {len(pages)} pages, {words:,} words, {time.perf_counter() - started:.0f} s")


def _build_backlog(api: httpx.Client, pages: list[dict[str, Any]]) -> None:
    while _pending(api) < BACKLOG:
        for page in pages:
            _add(api, uuid4().hex, page)


def _add(api: httpx.Client, external_id: str, page: dict[str, Any]) -> None:
    body = {"external_id": external_id, "title": page["title"], "text": page["text"]}
    api.post("/documents", json=body).raise_for_status()


def _pending(api: httpx.Client) -> int:
    return int(api.get("/documents", params={"status": "pending", "limit": 1}).json()["count"])


def _time_turns(api: httpx.Client, cases: list[dict[str, Any]]) -> None:
    seconds, results = [], Counter[str]()
    for case in cases:
        started = time.perf_counter()
        response = api.post("/ask", json={"question": case["question"], "history": case.get("history", [])})
        seconds.append(time.perf_counter() - started)
        results[response.raise_for_status().json()["result"]] += 1
    median, p95 = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(f"Turn: median {median:.2f} s, p95 {p95:.2f} s, slowest {max(seconds):.2f} s, {dict(results)}")


def _rows(path: Path, tenant: str) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [row for row in map(json.loads, lines) if row["tenant"] == tenant]


if __name__ == "__main__":
    main(prog_name="python -m eval.speed")
