"""From cloning the last commit to its first answer, with empty caches."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from eval.benchmarks.bench import PROJECT, Bench, free_port, started
from eval.benchmarks.rows import Row, timed

_FOLDERS = ("TENET_HOME", "TENET_CACHE", "UV_CACHE_DIR", "HF_HOME")


def measure(bench: Bench) -> Iterator[Row]:
    with TemporaryDirectory(prefix="tenet-first-") as folder:
        Path(folder).chmod(0o755)  # As root, PostgreSQL's own user must reach the programs.
        empty = {name: str(Path(folder, name.lower())) for name in _FOLDERS}
        run, port, began = Path(folder, "tenet", "run"), free_port(), time.perf_counter()
        subprocess.run(["git", "clone", "--quiet", PROJECT, run.parent], check=True)  # noqa: S607
        with started([run, "--port", str(port)], f"http://127.0.0.1:{port}/readyz", **empty):
            while _result(run, empty) != "answered":  # The demo's articles may still be indexing.
                if time.perf_counter() - began > 3600:
                    raise TimeoutError("The demo gave no answer.")
            seconds = time.perf_counter() - began
    yield Row("From a clone with empty caches to the first answer", timed(seconds))


def _result(run: Path, folders: dict[str, str]) -> str:
    command = [run, "ask", "--tenant", "demo", "--json", "How long do I have to return a bike?"]
    printed = subprocess.run([*map(str, command)], env=os.environ | folders, capture_output=True, check=True)
    return str(json.loads(printed.stdout)["result"])
