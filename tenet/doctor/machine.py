"""Checks of the home and its disk, which need neither Django nor a server."""

import os
import shlex
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from apps.common.folders import home_folder
from tenet.doctor.findings import Finding, note, problem

MEGABYTE = 1024 * 1024
NEARLY_FULL_BYTES = 200 * MEGABYTE
LOW_BYTES = 2048 * MEGABYTE


def check_home() -> Iterator[Finding]:
    home = home_folder()
    if cause := write_problem(home):
        yield problem(f"Cannot keep data in {home}: {cause}.", "Set TENET_HOME to a folder you can write to.")
        return
    if (home / "services").exists() and not has_services():
        yield problem(f"{home} belongs to another user.", "Run Tenet as that user, or set TENET_HOME.")
        return
    key = home / "secret-key"
    if key.exists() and not (has_key_file() or os.environ.get("TENET_SECRET_KEY")):
        yield problem(f"{key} is empty or unreadable.", "Put your copy of the key back.")
    if key.exists() and _mode(key) & 0o077:
        yield problem(f"Other users can read {key}.", f"Run: chmod 600 {shlex.quote(str(key))}")
    close_it = f"Run: chmod 700 {shlex.quote(str(home))}"
    if (key.exists() or has_services()) and _mode(home) & stat.S_IWOTH and not _mode(home) & stat.S_ISVTX:
        yield problem(f"Any user can replace what is in {home}.", close_it)
    for folder in (home / "files", home / "secrets", home / "vectors"):
        if folder.exists() and _mode(home) & stat.S_IXOTH and _mode(folder) & stat.S_IROTH:
            yield note(f"Other users can look into {folder}.", close_it)


def check_disk() -> Iterator[Finding]:
    free = shutil.disk_usage(_nearest_existing(home_folder())).free
    if free < LOW_BYTES:
        yield (problem if free < NEARLY_FULL_BYTES else note)(
            f"The disk of {home_folder()} has {free // MEGABYTE:,} MB free.",
            "Free some space, or enlarge it. On a full disk, PostgreSQL stops and uploads fail.",
        )


def has_services() -> bool:
    try:
        return (home_folder() / "services").stat().st_uid == os.geteuid()
    except OSError:
        return False


def has_key_file() -> bool:
    try:
        return bool((home_folder() / "secret-key").read_bytes().strip())
    except OSError:
        return False


def write_problem(folder: Path) -> str | None:
    """Why no file could be made in this folder, which need not exist yet."""
    try:
        with tempfile.TemporaryFile(dir=_nearest_existing(folder), buffering=0) as probe:
            probe.write(b"?")
    except OSError as error:
        return error.strerror or type(error).__name__
    return None


def _nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.lexists(each))


def _mode(path: Path) -> int:
    return path.stat().st_mode
