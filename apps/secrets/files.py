import os
import stat
from pathlib import Path

from apps.common.cipher import SecretUnavailable

MAX_BYTES = 64 * 1024


def read_file(path: Path) -> str:
    """`path` has no links left in it."""
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            raise SecretUnavailable("It is not a regular file.")
        # The flags cover a file that was swapped for a link or a pipe since it was checked.
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            content = file.read(MAX_BYTES + 1) or b""
    except OSError as error:
        raise SecretUnavailable(f"{error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise SecretUnavailable(f"The file is larger than the limit of {MAX_BYTES:,} bytes.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SecretUnavailable("The file is not UTF-8 text. Save it as UTF-8.") from None
