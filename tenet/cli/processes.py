"""The commands that keep running. Each imports its work late, so that `tenet --help` is quick."""

import os
from pathlib import Path

import click

QUEUES = ("turns", "sends", "indexing")
PORT = click.IntRange(1, 65535)

host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
port_option = click.option(
    "--port", type=PORT, default=8000, show_default=True, help="The port to listen on."
)
# How `tenet up` tells a child that the database is migrated, and that it must end when `up` does.
supervised_option = click.option("--supervised", is_flag=True, hidden=True)


def _in_writable_folder(context: click.Context, option: click.Parameter, file: Path | None) -> Path | None:
    if file and not (file.parent.is_dir() and os.access(file.parent, os.W_OK)):
        raise click.BadParameter(f"{file.parent} is not a folder that Tenet can write to.")
    return file


alive_option = click.option(
    "--alive-file",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_in_writable_folder,
    help="Touch this file every few seconds, so that a probe can tell when the process is stuck.",
)


@click.command()
@port_option
@click.option("--grpc-port", type=PORT, help="Also serve gRPC, on this port.")
@click.option("--no-demo", is_flag=True, help="Do not install the demo tenant.")
def up(port: int, grpc_port: int | None, no_demo: bool) -> None:
    """Run all of Tenet on this machine."""
    from tenet.local import up as local

    if grpc_port == port:
        raise click.UsageError("--grpc-port must differ from --port.")
    local.up(port, grpc_port=grpc_port, demo=not no_demo)


@click.command()
@host_option
@port_option
@supervised_option
def web(host: str, port: int, supervised: bool) -> None:
    """Run one web server."""
    from tenet.local.roles import run_web

    run_web(host, port, supervised=supervised)


@click.command()
@host_option
@click.option("--port", type=PORT, default=50051, show_default=True, help="The port to listen on.")
@supervised_option
def grpc(host: str, port: int, supervised: bool) -> None:
    """Run one gRPC server."""
    from tenet.local.roles import run_grpc

    run_grpc(host, port, supervised=supervised)


def _queue_names(context: click.Context, option: click.Parameter, value: str) -> list[str]:
    names = [name.strip() for name in value.split(",")]
    for name in names:
        if name not in QUEUES:
            raise click.BadParameter(f"{name!r} is not one of {', '.join(QUEUES)}.")
    return names


@click.command()
@click.option(
    "--queues",
    default=",".join(QUEUES),
    show_default=True,
    callback=_queue_names,
    help="The queues to serve.",
)
@alive_option
@supervised_option
def worker(queues: list[str], alive_file: Path | None, supervised: bool) -> None:
    """Run one worker."""
    from tenet.local.roles import run_worker

    run_worker(queues, supervised=supervised, alive_file=alive_file)


@click.command()
@alive_option
def gateway(alive_file: Path | None) -> None:
    """Hold bots' long-lived connections. Several can run."""
    from tenet.local.roles import run_gateway

    run_gateway(alive_file=alive_file)


@click.command()
@alive_option
@supervised_option
def scheduler(alive_file: Path | None, supervised: bool) -> None:
    """Find the work that is due. One is enough, and several can run."""
    from tenet.local.roles import run_scheduler

    run_scheduler(supervised=supervised, alive_file=alive_file)


@click.command()
def download() -> None:
    """Put every local model in the cache now, as when building an image."""
    from apps.inference.local import prepare_models
    from apps.inference.local.catalogue import embedder_presets
    from apps.inference.local.store import model_folder
    from tenet.local.output import report

    prepare_models(report)
    for embedder in embedder_presets().values():
        model_folder(embedder, report)
