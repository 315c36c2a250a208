"""The private folders that Tenet keeps for one home."""

import os
import re
import stat
import tempfile
from pathlib import Path

from apps.common.errors import Unavailable
from apps.common.folders import home_folder
from tenet.local.locks import holding

# A socket's whole path must fit in about 100 bytes, and it also goes into URLs and PostgreSQL's settings.
SHORT_AND_PLAIN = re.compile(r"[A-Za-z0-9_./-]{1,75}")


def own_home() -> Path:
    home = home_folder()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(error) from error
    return home


def services_folder() -> Path:
    folder = own_home() / "services"
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise _unusable(error) from error
    if folder.stat().st_uid != os.geteuid():
        raise Unavailable(f"{folder} belongs to another user. Run Tenet as that user, or set TENET_HOME.")
    # A copied or unpacked home may have lost its modes, and this one is all that guards the sockets.
    folder.chmod(0o700)
    return folder


def socket_folder() -> Path:
    services = services_folder()
    parent = services if SHORT_AND_PLAIN.fullmatch(str(services)) else _short_stand_in(services)
    return parent / "sockets"


def _short_stand_in(services: Path) -> Path:
    """A folder with a random name, made anew if a reboot cleared it or somebody else took the name."""
    record = services / "short-folder"
    with holding(services / "short-folder.lock"):
        # The home is recorded too, so that a copy of a home does not share the original's sockets.
        folder, _, owner = (record.read_bytes() if record.exists() else b"").partition(b"\n")
        if owner == bytes(services) and _is_private(Path(os.fsdecode(folder))):
            return Path(os.fsdecode(folder))
        fresh = Path(tempfile.mkdtemp(prefix="tenet-", dir="/tmp"))  # TMPDIR may be long itself.
        record.write_bytes(bytes(fresh) + b"\n" + bytes(services))
        return fresh


def _is_private(folder: Path) -> bool:
    try:
        status = folder.lstat()
    except FileNotFoundError:
        return False
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid() and not status.st_mode & 0o077


def _unusable(error: OSError) -> Unavailable:
    return Unavailable(
        f"Cannot keep data in {home_folder()}: {error.strerror}. Set TENET_HOME to a folder you can write to."
    )
