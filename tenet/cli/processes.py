"""The commands that keep running. Each imports its work late, so that `tenet --help` is quick."""

import click

QUEUES = ("turns", "sends", "indexing")

port_option = click.option(
    "--port", type=click.IntRange(1, 65535), default=8000, show_default=True, help="The port to listen on."
)
# How `tenet up` tells a child that the database is migrated, and that it must end when `up` does.
supervised_option = click.option("--supervised", is_flag=True, hidden=True)


@click.command()
@port_option
@click.option("--no-demo", is_flag=True, help="Do not install the demo tenant.")
def up(port: int, no_demo: bool) -> None:
    """Run all of Tenet on this machine."""
    from tenet.local import up as local

    local.up(port, demo=not no_demo)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@port_option
@supervised_option
def web(host: str, port: int, supervised: bool) -> None:
    """Run one web server."""
    from tenet.local.roles import run_web

    run_web(host, port, supervised=supervised)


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
@supervised_option
def worker(queues: list[str], supervised: bool) -> None:
    """Run one worker."""
    from tenet.local.roles import run_worker

    run_worker(queues, supervised=supervised)


@click.command()
@supervised_option
def scheduler(supervised: bool) -> None:
    """Run the scheduler. One is enough."""
    from tenet.local.roles import run_scheduler

    run_scheduler(supervised=supervised)
