"""What in a new contract would break a caller of the old one. Each function takes the two files' texts."""

import json
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path

from contract.schemas import Comparison, Json

_BUF_FOUND_BREAKS = 100


def in_openapi(old_text: str, new_text: str) -> Iterator[str]:
    old, new = json.loads(old_text), json.loads(new_text)
    sent, returned = Comparison(old, new, is_sent=True), Comparison(old, new, is_sent=False)
    for path, methods in old["paths"].items():
        for method, before in methods.items():
            at = f"{method.upper()} {path}"
            if after := new["paths"].get(path, {}).get(method):
                yield from _in_request(before, after, sent, at)
                yield from _in_responses(before["responses"], after["responses"], returned, at)
            else:
                yield f"{at} is gone"


def in_command_line(old_text: str, new_text: str) -> list[str]:
    old, new = json.loads(old_text), json.loads(new_text)
    return Comparison(old, new, is_sent=True).breaks(old, new, "tenet")


def in_proto(old_text: str, new_text: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in (("old", old_text), ("new", new_text)):
            Path(folder, name).mkdir()
            Path(folder, name, "tenet.proto").write_text(text)
        command = [f"{sysconfig.get_path('scripts')}/buf", "breaking", "new", "--against", "old"]
        checked = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if checked.returncode not in (0, _BUF_FOUND_BREAKS):
        raise RuntimeError(f"buf failed: {checked.stderr}")
    return (checked.stdout + checked.stderr).splitlines() if checked.returncode else []


def _in_request(old: Json, new: Json, sent: Comparison, at: str) -> Iterator[str]:
    if old["operationId"] != new["operationId"]:  # A generated client names its method after it.
        yield f"{at}: its operationId is no longer {old['operationId']}"
    if new.get("security") and new["security"] != old.get("security"):
        yield f"{at}: it needs other credentials"
    yield from sent.breaks(_parameters(old), _parameters(new), at)
    before, after = old.get("requestBody", {}), new.get("requestBody", {})
    if after.get("required") and not before.get("required"):
        yield f"{at}: a body is now required"
    yield from _in_content(before, after, sent, f"{at} > body")


def _in_responses(old: Json, new: Json, returned: Comparison, at: str) -> Iterator[str]:
    for status, before in old.items():
        if status in new:
            yield from _in_content(before, new[status], returned, f"{at} > {status}")
        else:
            yield f"{at}: the status {status} is gone"


def _in_content(old: Json, new: Json, comparison: Comparison, at: str) -> Iterator[str]:
    for kind, before in old.get("content", {}).items():
        if (after := new.get("content", {}).get(kind)) is None:
            yield f"{at}: {kind} is gone"
        else:
            yield from comparison.breaks(before.get("schema", {}), after.get("schema", {}), at)


def _parameters(operation: Json) -> Json:
    """As the schema of one object."""
    named = {f"{each['in']} {each['name']}": each for each in operation.get("parameters", [])}
    return {
        "properties": {name: each["schema"] for name, each in named.items()},
        "required": [name for name, each in named.items() if each.get("required")],
    }
