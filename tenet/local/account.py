"""Who the embedded servers run as: the caller, or an unprivileged user in place of root."""

import os
import pwd
import stat
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from apps.common.errors import Unavailable


def stand_in() -> pwd.struct_passwd | None:
    """The user who stands in for root, which PostgreSQL refuses to run as. None for anybody else."""
    if os.geteuid() != 0:
        return None
    for name in ("tenet", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise Unavailable("PostgreSQL cannot run as root. Add a user named tenet, or run Tenet as another user.")


def can_enter(user: pwd.struct_passwd, folder: Path) -> bool:
    status = folder.stat()
    if status.st_uid == user.pw_uid:
        return bool(status.st_mode & stat.S_IXUSR)
    return bool(status.st_mode & (stat.S_IXGRP if status.st_gid == user.pw_gid else stat.S_IXOTH))


@dataclass
class Launcher:
    """Starts a server's programs, and hands them folders inside a home that stays closed to their user."""

    log: int
    inherited: list[int]
    cleanup: ExitStack
    user: pwd.struct_passwd | None = field(default_factory=stand_in)

    def share(self, folder: Path) -> str:
        """Makes the folder the server's own, and returns the path by which the server reaches it."""
        folder.mkdir(mode=0o700, exist_ok=True)
        folder.chmod(0o700)
        if self.user is None:
            return str(folder)
        if folder.stat().st_uid != self.user.pw_uid:
            for path in (*folder.rglob("*"), folder):
                os.lchown(path, self.user.pw_uid, self.user.pw_gid)
        # A path through an open descriptor skips the folders above, so none has to be opened up.
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        self.cleanup.callback(os.close, descriptor)
        self.inherited.append(descriptor)
        return f"/proc/self/fd/{descriptor}"

    def start(self, command: Sequence[str | Path]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=self.log,
            stderr=self.log,
            pass_fds=self.inherited,
            cwd="/",
            env={"PATH": os.defpath, "LC_ALL": "C"},
            umask=0o077,
            start_new_session=True,  # Ctrl-C on one command must not stop what others are using.
            user=self.user.pw_uid if self.user else None,
            group=self.user.pw_gid if self.user else None,
            extra_groups=[] if self.user else None,
        )


@contextmanager
def launcher(log: Path, *, lock: int) -> Iterator[Launcher]:
    with log.open("ab") as output, ExitStack() as cleanup:
        yield Launcher(output.fileno(), [lock], cleanup)
