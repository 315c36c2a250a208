"""A turn among 500 tenants, against the same turn in an installation that has one."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from eval.benchmarks.bench import Bench, ask, tenet_up
from eval.benchmarks.rows import Row, compared, within


def measure(bench: Bench) -> Iterator[Row]:
    cases, count = bench.questions[: bench.sized(60)], bench.sized(500)
    with _installation() as alone, _installation() as crowded:
        making = [
            _new_tenant(crowded, f"other-{number}").elapsed.total_seconds() for number in range(count - 1)
        ]
        sides = [_help_centre(bench, operator) for operator in (crowded, alone)]
        # The two take turns, since a shared machine's speed drifts. The first round warms them.
        rounds = [
            [ask(api, case).raise_for_status().elapsed for api in sides] for case in [cases[-1], *cases]
        ]
    many, one = (median(each.total_seconds() for each in side[1:]) for side in zip(*rounds, strict=True))
    yield compared(
        f"A turn with {count} tenants, median (n={len(cases)})", many, one, "With one", at_most=1.1
    )
    yield within(f"A new tenant, median of the last 20 up to {count}", median(making[-20:]), 2)


@contextmanager
def _installation() -> Iterator[httpx.Client]:
    """Yields its operator's client."""
    with TemporaryDirectory(prefix="tenet-tenants-") as home, tenet_up(TENET_HOME=home) as tenet:
        command = [sys.executable, "-m", "tenet", "key", "create", "benchmark", "--operator", "--json"]
        printed = subprocess.run(
            command, env=os.environ | {"TENET_HOME": home}, capture_output=True, check=True
        )
        yield _client(f"{tenet.url}/api/v1", json.loads(printed.stdout)["api_key"])


def _client(url: str | httpx.URL, key: str) -> httpx.Client:
    return httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=120)


def _new_tenant(operator: httpx.Client, slug: str) -> httpx.Response:
    return operator.post("/platform/tenants", json={"slug": slug}).raise_for_status()


def _help_centre(bench: Bench, operator: httpx.Client) -> httpx.Client:
    api = _client(operator.base_url, _new_tenant(operator, "asked").json()["api_key"])
    for page in bench.doc2dial.corpus:
        if page["tenant"] == bench.questions[0].tenant:
            body = {"external_id": page["id"], "title": page["title"], "text": page["text"]}
            api.post("/documents", json=body).raise_for_status()
    while api.get("/documents", params={"status": "pending", "limit": 1}).json()["count"]:
        time.sleep(1)
    return api
