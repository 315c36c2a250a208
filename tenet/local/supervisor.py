"""Keeps child processes running."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from tenet.local.output import report

STEADY_SECONDS = 30  # A child that lived this long was not caught in a crash loop.
LONGEST_DELAY_SECONDS = 15
STOP_SECONDS = 7  # Leaves the servers time within the ten seconds that container runtimes allow.


def restart_delay(deaths: int) -> float:
    """Seconds to wait after this many deaths in a row."""
    return min(0.25 * 2.0 ** min(deaths, 10), LONGEST_DELAY_SECONDS)


class Child:
    def __init__(self, name: str, command: Sequence[str], *, inherits: int) -> None:
        self.name = name
        self.command = command
        self.inherits = inherits
        self.deaths = 0
        self._process: subprocess.Popen[bytes] | None = None
        self._start_time = 0.0  # When it started, or when it will.

    def tend(self) -> None:
        """Starts it if that is due, and notices if it has died."""
        now = time.monotonic()
        if self._process is None:
            if now >= self._start_time:
                self._start_time = now
                self._process = self._start()
        elif (status := self._process.poll()) is not None:
            self._bury()
            self.deaths = 1 if now - self._start_time > STEADY_SECONDS else self.deaths + 1
            delay = restart_delay(self.deaths)
            self._start_time = now + delay
            ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            report(f"The {self.name} {ending}. Starting it again in {delay:g} s.")

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.terminate()

    def stop_by(self, deadline: float) -> None:
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(max(0, deadline - time.monotonic()))
            self._bury()

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,  # Closes when the supervisor ends; see `follow_supervisor`.
            stdout=subprocess.DEVNULL,  # Only Celery's banners: logs go to standard error.
            pass_fds=[self.inherits],
            # Ctrl-C reaches the supervisor alone. A new session would also stop Linux comparing priorities.
            process_group=0,
        )

    def _bury(self) -> None:
        """Ends it along with whatever it started, such as a file reader."""
        if self._process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.communicate()
            self._process = None


@contextmanager
def supervising(children: Sequence[Child]) -> Iterator[None]:
    """Starts the children, and stops them on the way out. In between, call each one's `tend`."""
    try:
        for child in children:
            child.tend()
        yield
    finally:
        for child in children:
            child.ask_to_stop()
        deadline = time.monotonic() + STOP_SECONDS
        for child in children:
            child.stop_by(deadline)
