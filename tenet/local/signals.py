"""How a long-running command ends: on a signal, or when its supervisor is gone."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from tenet.local.output import report

ORPHAN_SECONDS = 4


@contextmanager
def until_stopped() -> Iterator[threading.Event]:
    """The first signal unwinds the block, which counts as success. Later ones leave the cleanup alone."""
    stopping = threading.Event()

    def stop(number: int, frame: FrameType | None) -> None:
        if not stopping.is_set():
            stopping.set()
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Ignored under nohup.
        signal.signal(signal.SIGHUP, stop)
    try:
        yield stopping
    except BaseException:
        # Interrupted libraries fail in ways of their own.
        if not stopping.is_set():
            raise


def end_within(seconds: float) -> None:
    """Python waits for every busy thread before it exits, and one may be stuck for good."""

    def end() -> None:
        report(f"Work was still running after {seconds:g} s, and is cut off. Its jobs will run again.")
        os._exit(1)

    timer = threading.Timer(seconds, end)
    timer.daemon = True
    timer.start()


def follow_supervisor() -> None:
    """Ends this process when the supervisor does, even by SIGKILL: that closes our standard input."""

    def follow() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(ORPHAN_SECONDS)
        os._exit(1)

    threading.Thread(target=follow, name="follow-supervisor", daemon=True).start()
