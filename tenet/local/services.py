"""The database and the broker: those that the environment names, or else this home's embedded ones."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from apps.common.errors import Unavailable
from tenet.local.home import services_folder
from tenet.local.locks import holding, is_held
from tenet.local.output import report
from tenet.local.servers import Postgres, Server, Valkey

KINDS: tuple[type[Server], ...] = (Postgres, Valkey)


def database_url() -> str:
    return os.environ.get(Postgres.variable) or Postgres().url


def redis_url() -> str:
    return os.environ.get(Valkey.variable) or Valkey().url


@contextmanager
def running_services(kinds: Sequence[type[Server]] = KINDS) -> Iterator[None]:
    """Of one home's processes, the first in starts the embedded servers and the last out stops them."""
    _check_outside_services(kinds)
    servers = _embedded_servers(kinds)
    if not servers:
        yield
        return
    users = services_folder() / "users.lock"
    try:
        with holding(users, shared=True):
            with _control():
                for server in servers:
                    server.ensure_running()
            yield
    finally:
        if users.exists():  # The home may have been deleted meanwhile.
            with _control():
                if not is_held(users):
                    for kind in KINDS:
                        kind().stop()


def revive_services() -> None:
    """Restarts an embedded server that has died. Call it inside `running_services`."""
    for server in _embedded_servers(KINDS):
        with _control():
            if not server.is_running():
                report(f"{server.name} stopped. Starting it again.")
                server.ensure_running()


def _embedded_servers(kinds: Sequence[type[Server]]) -> list[Server]:
    return [kind() for kind in kinds if not os.environ.get(kind.variable)]


def _check_outside_services(kinds: Sequence[type[Server]]) -> None:
    for kind in kinds:
        if (url := os.environ.get(kind.variable)) and (problem := kind.problem(url)):
            raise Unavailable(f"Cannot use {kind.variable}: {problem}.")


def _control() -> AbstractContextManager[int]:
    return holding(services_folder() / "control.lock")
