"""Installs conda-forge packages. Run as a process: PREFIX DOWNLOADS PACKAGE...

Progress goes to standard error, and the reason for a failure to standard output.
"""

import asyncio
import itertools
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from rattler import Client, Gateway, VirtualPackage, install, solve
from rattler.exceptions import GatewayError, InstallerError, IoError, SolverError
from rattler.install import InstallerReporter
from rattler.networking import RetryMiddleware

from tenet.local.output import report

REQUEST_SECONDS = 600


class Progress(InstallerReporter):
    def __init__(self, total: int) -> None:
        self.total = total
        self.finished = itertools.count(1)

    def on_populate_cache_complete(self, cache_entry: int) -> None:
        done = next(self.finished)
        if done % 5 == 0 or done == self.total:
            report(f"  {done} of {self.total} packages downloaded")


async def download(prefix: Path, downloads: Path, packages: Sequence[str]) -> None:
    client = Client([RetryMiddleware(1)], timeout=REQUEST_SECONDS)
    gateway = Gateway(cache_dir=downloads / "index", client=client)
    records = await solve(["conda-forge"], packages, gateway, virtual_packages=VirtualPackage.detect())
    report(f"  {len(records)} packages, {sum(record.size or 0 for record in records) / 1e6:.0f} MB")
    progress = Progress(len(records))  # type: ignore[abstract]  # The other callbacks do nothing.
    await install(records, prefix, downloads / "packages", client=client, reporter=progress)
    os.sync()  # The marker that follows must not outlive the files in a power cut.


def main(prefix: str, downloads: str, *packages: str) -> str:
    """Returns why it failed, or nothing."""
    try:
        asyncio.run(download(Path(prefix), Path(downloads), packages))
    except SolverError as error:
        return (
            f"conda-forge has no PostgreSQL and Valkey for this machine ({_cause(error)}). "
            "Set DATABASE_URL and REDIS_URL to use your own servers."
        )
    except (GatewayError, InstallerError, IoError) as error:
        return (
            f"Cannot download PostgreSQL and Valkey from conda-forge ({_cause(error)}). "
            "Check the network and the disk space, or set DATABASE_URL and REDIS_URL to use your own servers."
        )
    return ""


def _cause(error: Exception) -> str:
    return str(error).strip().rpartition("\n")[2].strip().removeprefix("Caused by: ")


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    failure = main(*sys.argv[1:])
    os.write(sys.stdout.fileno(), failure.encode())
    os._exit(1 if failure else 0)  # rattler's threads can crash an interpreter that is shutting down.
