"""Parses a file in a process of its own, so that a hang, a crash or a bomb costs only that file."""

import json
import logging
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from apps.common.errors import InvalidInput, TooLarge
from apps.sources.readers.limits import Limits

_IMPORT_ROOT = Path(__file__).resolve().parents[3]

logger = logging.getLogger(__name__)


def run_in_child(task: str, limits: Limits, **arguments: str) -> Any:
    """The result of one of the tasks in `child.py`."""
    request = {"task": task, "limits": asdict(limits), "arguments": arguments}
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.child"],
            input=json.dumps(request).encode(),
            # A parser has no use for the keys and passwords in the worker's environment.
            # NumPy, which openpyxl imports, would reserve memory for a thread on every core.
            env={"PYTHONPATH": str(_IMPORT_ROOT), "PYTHONUTF8": "1", "OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            timeout=limits.seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise TooLarge(
            f"Reading the file took longer than the limit of {limits.seconds:g} seconds."
        ) from None
    if child.returncode != 0:
        logger.info("A parser ended with status %s: %r", child.returncode, child.stderr[-2000:])
        raise InvalidInput("The file could not be parsed. It may be damaged or too complex.")
    reply = json.loads(child.stdout)
    if "error" in reply:
        raise (TooLarge if reply["code"] == TooLarge.code else InvalidInput)(reply["error"])
    return reply["result"]
