"""Finds PostgreSQL, pgvector and Valkey in the cache, installing them on first use."""

import shutil
import stat
import subprocess
import sys
from pathlib import Path

from apps.common.errors import Unavailable
from apps.common.folders import cache_folder
from tenet.local.account import can_enter, stand_in
from tenet.local.locks import holding
from tenet.local.output import report

# Stored data depends on PostgreSQL's major version, so the folder's name carries it too.
PACKAGES = ("postgresql 18.*", "pgvector >=0.8", "valkey-server")
FOLDER_NAME = "postgresql-18-valkey"
SYSTEM_CACHE = Path("/var/cache/tenet")


def programs_folder() -> Path:
    """The folder that holds `postgres`, `initdb` and `valkey-server`."""
    try:
        prefix = _reachable_cache() / FOLDER_NAME
        marker = prefix / "installed"
        if not marker.exists():
            with holding(prefix.with_name(f"{FOLDER_NAME}.lock")) as lock:
                if not marker.exists():
                    _install(prefix, lock)
                    marker.touch()
    except OSError as error:
        raise Unavailable(
            f"Cannot keep downloads in {error.filename or cache_folder()}: {error.strerror}. "
            "Set TENET_CACHE to a folder you can write to."
        ) from error
    return prefix / "bin"


def _reachable_cache() -> Path:
    cache, user = cache_folder(), stand_in()
    if user and not all(can_enter(user, above) for above in cache.parents if above.exists()):
        # PostgreSQL resolves its own real path, and the folders above the cache are not ours to open up.
        cache = SYSTEM_CACHE
    for folder in (*reversed(cache.parents), cache):
        if not folder.exists() or folder == cache:
            folder.mkdir(exist_ok=True)
            if user and not can_enter(user, folder):
                folder.chmod(folder.stat().st_mode | stat.S_IXOTH)
    return cache


def _install(prefix: Path, lock: int) -> None:
    report(f"Installing PostgreSQL, pgvector and Valkey in {prefix}")
    # An installation cannot be moved, so it is made in place, over whatever an interrupted one left.
    shutil.rmtree(prefix, ignore_errors=True)
    downloads = prefix.with_name(f"{FOLDER_NAME}.downloads")
    # A process of its own can be interrupted, and can have the umask that leaves the programs usable.
    download = subprocess.run(
        [sys.executable, "-P", "-m", "tenet.local.download", prefix, downloads, *PACKAGES],
        stdout=subprocess.PIPE,
        text=True,
        umask=0o022,
        pass_fds=[lock],
    )
    if download.returncode != 0:
        raise Unavailable(download.stdout.strip() or "Installing PostgreSQL and Valkey was interrupted.")
    shutil.rmtree(downloads, ignore_errors=True)
