"""Downloads and converts the models in a process of its own, which gives its memory back when it ends."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from apps.common.errors import TenetError, Unavailable
from tenet.local.output import report
from tenet.local.signals import follow_supervisor


@contextmanager
def preparing_models() -> Iterator[Callable[[], None]]:
    """Prepares them in the background, and yields the function that waits for them."""
    command = [sys.executable, "-P", "-m", "tenet.local.models"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, process_group=0
    ) as process:

        def wait() -> None:
            failure = process.stdout.read().strip() if process.stdout else ""
            if process.wait() != 0:
                raise Unavailable(failure or f"Preparing the models failed with status {process.returncode}.")

        try:
            yield wait
        finally:
            process.kill()
            process.wait()


def main() -> None:
    from apps.inference.local import prepare_models

    follow_supervisor()
    try:
        prepare_models(report)
    except TenetError as error:
        sys.stdout.write(str(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
