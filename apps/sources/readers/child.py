"""The parsing process: one JSON request on standard input, one JSON reply on standard output."""

import json
import math
import resource
import signal
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from apps.common.errors import TenetError, TooLarge
from apps.sources.readers.formats import format_of


def main() -> None:
    request = json.load(sys.stdin)
    # The parent kills this process on time. The alarm is for when the parent itself was killed.
    signal.alarm(math.ceil(request["seconds"]) + 5)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # macOS refuses this limit, and so does a host that has set a lower one.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (request["memory_mb"] << 20,) * 2)
    with redirect_stdout(sys.stderr):
        reply = _reply(request)
    sys.stdout.write(json.dumps(reply))


def _reply(request: dict[str, Any]) -> dict[str, Any]:
    file_format = format_of(f"file{request['suffix']}")
    try:
        return asdict(file_format.read(Path(request["path"]), request["max_pages"]))
    except TenetError as error:
        return {"code": error.code, "error": str(error)}
    except MemoryError:
        pass  # Leaving this block frees what the parser held.
    message = f"Reading the file needs more than the limit of {request['memory_mb']} MB of memory."
    return {"code": TooLarge.code, "error": message}


if __name__ == "__main__":
    main()
