"""The kinds of long-running process."""

import os
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from types import FrameType
from typing import Any

from tenet import bootstrap
from tenet.local.ports import LOOPBACK, check_port
from tenet.local.services import running_services
from tenet.local.signals import end_within, follow_supervisor, until_stopped

THREADS_FOR_CALLS = 4  # Searches get these even when the turns have their whole share.
INDEXING_NICENESS = 10
IDLE_SECONDS = 130  # Longer than a proxy keeps a connection, which would otherwise meet one as it closes.
DRAIN_SECONDS = 65  # Longer than a turn.
SUPERVISED_DRAIN_SECONDS = 3  # The workers are stopping too, so there is little to wait for.
EXIT_SECONDS = 70  # Deployments allow 75.
# Two of every role then stay within PostgreSQL's default of 100.
FEW_CONNECTIONS = 4
ALIVE_SECONDS = 3


def default_public_url(port: int) -> None:
    if not os.environ.get("TENET_PUBLIC_URL", "").strip():
        os.environ["TENET_PUBLIC_URL"] = f"http://{LOOPBACK}:{port}"


def run_web(host: str, port: int, *, supervised: bool) -> None:
    check_port(host, port)
    default_public_url(port)
    with until_stopped(), _application(supervised):
        import uvicorn
        from django.conf import settings

        class Server(uvicorn.Server):
            def handle_exit(self, sig: int, frame: FrameType | None) -> None:
                end_within(EXIT_SECONDS)
                super().handle_exit(sig, frame)

        config = uvicorn.Config(
            "tenet.asgi:application",
            host=host,
            port=port,
            workers=1,
            lifespan="off",
            # The longest message with every character escaped, and room for the rest of its frame.
            ws_max_size=6 * settings.TENET_MAX_MESSAGE_CHARACTERS + 35_000,
            ws_per_message_deflate=False,  # Frames are short, and a compressor is most of a socket's memory.
            access_log=False,
            log_config=None,
            server_header=False,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=_drain_seconds(supervised),
        )
        config.load_app()
        Server(config).run()


def run_grpc(host: str, port: int, *, supervised: bool) -> None:
    check_port(host, port)
    with until_stopped() as stopping, _application(supervised):
        from apps.surfaces.grpc.server import serving

        with serving(host, port, is_ready=is_ready, drain_seconds=_drain_seconds(supervised)):
            try:
                while not stopping.is_set():  # A signal that lands on one of gRPC's threads wakes no wait.
                    time.sleep(0.25)
            finally:
                end_within(EXIT_SECONDS)


def is_ready() -> bool:
    from django.http import HttpRequest

    from tenet.views import readyz

    return readyz(HttpRequest()).status_code == 200


def run_worker(queues: Sequence[str], *, supervised: bool, alive_file: Path | None) -> None:
    only_indexing = set(queues) == {"indexing"}
    with until_stopped(), _application(supervised, connections=FEW_CONNECTIONS if only_indexing else None):
        from celery import signals
        from celery.exceptions import SecurityWarning

        from apps.jobs.presence import leaving
        from apps.jobs.shares import SHARES
        from tenet.celery import app

        @signals.worker_ready.connect
        def keep_showing_life(sender: Any, **_: Any) -> None:
            _show_life(alive_file)
            # On the loop that takes work, since a thread of its own would outlive that.
            sender.timer.call_repeatedly(ALIVE_SECONDS, _show_life, (alive_file,))

        @signals.worker_shutting_down.connect
        def leave(**_: Any) -> None:
            leaving.set()
            end_within(EXIT_SECONDS)

        if only_indexing:
            os.nice(INDEXING_NICENESS)
        threads = sum(SHARES[queue].in_all for queue in set(queues)) + THREADS_FOR_CALLS * ("turns" in queues)
        # Celery warns root about its own --uid option, which `tenet` does not have.
        warnings.simplefilter("ignore", SecurityWarning)
        app.start(
            [
                *("--quiet", "worker", "--pool=threads"),
                *("--without-gossip", "--without-mingle", "--without-heartbeat"),
                f"--queues={','.join(queues)}",
                f"--concurrency={threads}",
                f"--hostname={'-'.join(queues)}-{os.getpid()}@%h",
            ]
        )


def run_gateway(*, alive_file: Path | None) -> None:
    with until_stopped() as stopping, _application(supervised=False, connections=FEW_CONNECTIONS):
        from apps.surfaces.bridge.gateway import running_gateway

        with running_gateway(on_round=partial(_show_life, alive_file)):
            try:
                stopping.wait()
            finally:
                end_within(EXIT_SECONDS)


def run_scheduler(*, supervised: bool, alive_file: Path | None) -> None:
    with until_stopped() as stopping, _application(supervised, connections=FEW_CONNECTIONS):
        from apps.jobs.backlog import report_backlogs
        from apps.jobs.scheduler import keep_scheduling
        from apps.surfaces.bridge.gateway import running_gateway

        report_backlogs()
        # Under `tenet up` it is the gateway too, which saves a process.
        with running_gateway() if supervised else nullcontext():
            keep_scheduling(stopping, on_round=partial(_show_life, alive_file))


def _drain_seconds(supervised: bool) -> int:
    return SUPERVISED_DRAIN_SECONDS if supervised else DRAIN_SECONDS


def _show_life(file: Path | None) -> None:
    if file:
        with suppress(OSError):  # The file then grows old, which is how a problem shows.
            file.touch()


@contextmanager
def _application(supervised: bool, *, connections: int | None = None) -> Iterator[None]:
    if supervised:
        follow_supervisor()
    # Celery would import every view to run Django's checks, and then ignore what they found.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    with running_services():
        bootstrap.setup_django()
        try:
            from tenet.local.pool import prepare_pool

            prepare_pool(connections=connections)
            if not supervised:
                bootstrap.prepare_database()
            yield
        finally:
            bootstrap.close_database()
