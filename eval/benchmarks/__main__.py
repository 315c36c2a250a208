"""`python -m eval.benchmarks`: Tenet against its peers and against itself, on one machine in one run."""

import os
import platform
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import psutil

from eval.homes import own_home
from tenet.bootstrap import application

BENCHMARKS = ("start", "chat", "turns", "models", "burst", "indexing", "search", "tenants", "first_start")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(BENCHMARKS))
@click.option("--data", type=click.Path(exists=True, path_type=Path), required=True, help="The public sets.")
@click.option("--peers", type=click.Path(path_type=Path), help="Keep the peers' environment in this folder.")
@click.option("--home", type=click.Path(path_type=Path), help="Keep what is indexed in this folder.")
@click.option("--shrink", type=click.IntRange(1), default=1, help="Divide every size by this, to try it out.")
def main(names: tuple[str, ...], data: Path, peers: Path | None, home: Path | None, shrink: int) -> None:
    """Run the named benchmarks, or all, and print a table. Leave the machine otherwise idle."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # With it, no start would be a warm one.
    memory = psutil.virtual_memory().total / 2**30
    print(
        f"{os.cpu_count()} cores, {memory:.0f} GB, {platform.machine()}, Python {platform.python_version()}\n"
    )
    print("| Measure | Tenet | Against | Ratio | Target | |\n|---|---|---|---|---|---|", flush=True)
    with TemporaryDirectory(prefix="tenet-peers-") as temporary, own_home(home):
        with application():
            from eval.benchmarks.bench import Bench

        bench = Bench(data, peers or Path(temporary), shrink)
        for name in names or BENCHMARKS:
            print(f"Running {name}", file=sys.stderr, flush=True)
            for row in import_module(f"eval.benchmarks.{name}").measure(bench):
                print(row, flush=True)


if __name__ == "__main__":
    main(prog_name="python -m eval.benchmarks")
