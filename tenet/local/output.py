"""Progress lines. They go to standard error, so that a command's own output stays parseable."""

import sys


def report(line: str) -> None:
    sys.stderr.write(f"{line}\n")
    sys.stderr.flush()
