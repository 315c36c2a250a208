"""Parses a file in a process of its own, so that a hang, a crash or a bomb costs only that file."""

import json
import logging
import subprocess
import sys
from pathlib import Path

from apps.common.errors import InvalidInput, TooLarge
from apps.sources.readers.formats import Format
from apps.sources.values import Extracted

MEMORY_LIMIT_MB = 2048

_IMPORT_ROOT = Path(__file__).resolve().parents[3]

logger = logging.getLogger(__name__)


def read_in_child(path: Path, file_format: Format, *, max_pages: int, seconds: float) -> Extracted:
    request = {
        "path": str(path),
        "suffix": file_format.suffixes[0],
        "max_pages": max_pages,
        "seconds": seconds,
        "memory_mb": MEMORY_LIMIT_MB,
    }
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.child"],
            input=json.dumps(request).encode(),
            # A parser has no use for the keys and passwords in the worker's environment.
            env={"PYTHONPATH": str(_IMPORT_ROOT), "PYTHONUTF8": "1"},
            capture_output=True,
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise TooLarge(f"Reading the file took longer than the limit of {seconds:g} seconds.") from None
    if child.returncode != 0:
        logger.info("A parser ended with status %s: %r", child.returncode, child.stderr[-2000:])
        raise InvalidInput("The file could not be parsed. It may be damaged or too complex.")
    reply = json.loads(child.stdout)
    if "error" in reply:
        raise (TooLarge if reply["code"] == TooLarge.code else InvalidInput)(reply["error"])
    return Extracted(reply["title"], reply["text"], tuple(reply["page_starts"]))
