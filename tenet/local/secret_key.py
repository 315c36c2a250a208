"""The key that signs sessions and tokens."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from apps.common.errors import Unavailable
from tenet.local.home import own_home


def secret_key() -> str:
    if given := os.environ.get("TENET_SECRET_KEY"):
        return given
    path = own_home() / "secret-key"
    try:
        if not path.exists():
            _generate(path)
        key = path.read_text().strip()
    except OSError as error:
        raise Unavailable(f"Cannot use {path}: {error.strerror}. Check TENET_HOME.") from error
    if not key:
        raise Unavailable(f"{path} is empty. Restore it, or delete it to get a new key.")
    return key


def _generate(path: Path) -> None:
    # Linking a finished file never overwrites, so every racing process reads the same whole key.
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_urlsafe(48) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
