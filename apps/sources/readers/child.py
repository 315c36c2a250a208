"""The parsing process: one JSON request on standard input, one JSON reply on standard output."""

import json
import math
import re
import resource
import signal
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

from apps.common.errors import TenetError, TooLarge
from apps.sources.readers.formats import format_of
from apps.sources.readers.limits import Limits
from apps.sources.readers.zip import unpack

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def main() -> None:
    request = json.load(sys.stdin)
    limits = Limits(**request["limits"])
    # The parent kills this process on time. The alarm is for when the parent itself was killed.
    signal.alarm(math.ceil(limits.seconds) + 5)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # macOS refuses this limit, and so does a host that has set a lower one.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (limits.megabytes << 20,) * 2)
    with redirect_stdout(sys.stderr):
        reply = _reply(request, limits)
    sys.stdout.write(reply)


def _reply(request: dict[str, Any], limits: Limits) -> str:
    task = _read if request["task"] == "read" else _unpack
    try:
        return json.dumps({"result": task(limits, **request["arguments"])}, ensure_ascii=False)
    except TenetError as error:
        return json.dumps({"code": error.code, "error": _storable(str(error))})
    except MemoryError:
        pass  # Leaving this block frees what the parser held.
    message = f"Reading the file needs more than the limit of {limits.megabytes} MB of memory."
    return json.dumps({"code": TooLarge.code, "error": message})


def _read(limits: Limits, path: str, suffix: str) -> object:
    read = format_of(f"file{suffix}").read(Path(path), limits)
    limits.check_characters(len(read.text))
    return _storable(read.title), _storable(read.text), read.page_starts, read.entry_starts


def _unpack(limits: Limits, path: str, folder: str) -> object:
    return [astuple(member) for member in unpack(Path(path), Path(folder), limits)]


def _storable(text: str) -> str:
    """One character for another, so that offsets hold."""
    return _UNSTORABLE.sub("\ufffd", text)


if __name__ == "__main__":
    main()
