import time
from collections.abc import Callable

PATIENCE_SECONDS = 240
"""What has not happened by then never will."""


def wait_until(condition: Callable[[], object], *, every: float = 0.1) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(every)
    return True
