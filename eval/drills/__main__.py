"""`python -m eval.drills`: faults under steady traffic, on a stack of its own."""

import os
import platform
import sys
import time
from pathlib import Path

import click

from apps.common.folders import home_folder
from eval.drills.report import report
from eval.homes import own_home
from tenet.bootstrap import setup_django


@click.command()
@click.option("--messages", type=click.IntRange(1), default=2000, show_default=True, help="At least so many.")
@click.option("--quick", is_flag=True, help="Light traffic, brief outages and a short model timeout.")
@click.option(
    "--within", type=click.FloatRange(0), default=60, show_default=True, help="Seconds to be back in."
)
@click.option("--log", type=click.Path(dir_okay=False, path_type=Path), help="Keep Tenet's log in this file.")
def main(messages: int, quick: bool, within: float, log: Path | None) -> None:
    """Strike a new stack with every fault, print what was counted, and fail on a breach."""
    # None of the operator's settings applies, and a commit must be as durable as it is by default.
    for variable in [name for name in os.environ if name.startswith(("TENET_", "PG"))]:
        if variable != "TENET_CACHE":
            del os.environ[variable]
    started = time.monotonic()
    with own_home(None):
        setup_django()
        from eval.drills.drill import FULL, QUICK, drill

        pace = QUICK if quick else FULL
        run = drill(messages, pace, log or home_folder() / "drills.log")
    tables, is_breached = report(run, within=within)
    minutes = (time.monotonic() - started) / 60
    print(
        f"Up to {pace.messages_a_second:g} messages a second for {minutes:.1f} minutes, on "
        f"{os.cpu_count()} cores ({platform.machine()}).\n\n{tables}"
    )
    sys.exit(is_breached)


if __name__ == "__main__":
    main(prog_name="python -m eval.drills")
