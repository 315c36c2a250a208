"""File locks, which the kernel releases however their holder ends, so that none is ever stale.

They are plain `flock` locks because they must be shareable and must pass to child processes.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def holding(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[int]:
    """Yields the lock's descriptor: a child that inherits it holds the lock until it exits too.

    Without `wait`, raises BlockingIOError if another holder is in the way.
    """
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        yield descriptor
    finally:
        os.close(descriptor)


def is_held(path: Path) -> bool:
    try:
        with holding(path, wait=False):
            return False
    except BlockingIOError:
        return True
