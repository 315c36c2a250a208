"""Has fetched pages parsed in a process with time and memory caps.

Starting one takes longer than parsing a page, so it is kept until it has been idle for a while.
"""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.common.errors import InvalidInput
from apps.sources.originals import reading_limits

PARSE_SECONDS = 30
IDLE_SECONDS = 20

_IMPORT_ROOT = Path(__file__).resolve().parents[3]

_idle: dict["subprocess.Popen[bytes]", threading.Timer] = {}
_idle_lock = threading.Lock()


def parse(**request: object) -> dict[str, Any]:
    limits = replace(reading_limits(), seconds=min(PARSE_SECONDS, settings.TENET_READ_SECONDS))
    child = _take([sys.executable, "-P", "-m", f"{__package__}.page_child", json.dumps(vars(limits))])
    line = b""
    with suppress(BrokenPipeError):
        if child.stdin and child.stdout:
            child.stdin.write(json.dumps(request).encode() + b"\n")
            child.stdin.flush()
            line = child.stdout.readline()
    if not line.endswith(b"\n"):
        _end(child)
        raise InvalidInput(
            f"The page could not be parsed within {limits.seconds:g} seconds and {limits.megabytes} MB."
        )
    _give_back(child)
    reply: dict[str, Any] = json.loads(line)
    if "error" in reply:
        raise InvalidInput(reply["error"])
    return reply


def _take(command: list[str]) -> "subprocess.Popen[bytes]":
    with _idle_lock:
        if child := next((each for each in _idle if each.args == command and each.poll() is None), None):
            _idle.pop(child).cancel()
            return child
    return subprocess.Popen(
        command,
        env={"PYTHONPATH": str(_IMPORT_ROOT)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _give_back(child: "subprocess.Popen[bytes]") -> None:
    def retire() -> None:
        with _idle_lock:
            if _idle.pop(child, None):
                _end(child)

    with _idle_lock:
        timer = _idle[child] = threading.Timer(IDLE_SECONDS, retire)
        timer.daemon = True
        timer.start()


def _end(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    with suppress(OSError):
        child.communicate()
