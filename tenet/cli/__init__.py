"""The `tenet` command. Its modules import Django late, so that `--help` is quick."""

import os
from typing import Any

import click

from apps.common.errors import TenetError
from tenet.cli import (
    ask,
    backups,
    configuration,
    customers,
    doctor,
    evaluation,
    ingest,
    migrate,
    people,
    processes,
    secret,
    tenants,
)


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TenetError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tenet")
@click.pass_context
def main(context: click.Context) -> None:
    """A support agent that answers only what your sources support."""
    # PostgreSQL lists connections under this name, which is how `tenet doctor` sees what is running.
    os.environ["PGAPPNAME"] = f"tenet {context.invoked_subcommand}"


for command in (
    processes.up,
    processes.web,
    processes.grpc,
    processes.worker,
    processes.gateway,
    processes.scheduler,
    processes.download,
    migrate.migrate,
    backups.backup,
    backups.restore,
    doctor.doctor,
    tenants.tenant,
    people.user,
    people.key,
    customers.customer,
    secret.secret,
    ingest.ingest,
    ask.ask,
    evaluation.evaluate,
    evaluation.replay,
    evaluation.calibrate,
    configuration.apply,
    configuration.export,
):
    main.add_command(command)
