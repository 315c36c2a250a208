import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path

import click

from apps.common.errors import InvalidInput
from tenet.bootstrap import connected
from tenet.cli.shared import printable
from tenet.local.output import report


def _named_file(context: click.Context, parameter: click.Parameter, file: str) -> Path:
    """Otherwise `tenet backup - | gpg` would encrypt two lines of text, and leave the backup in clear."""
    if file == "-":
        raise InvalidInput("A backup cannot go through a pipe. Name a file, such as tenet-backup.zip.")
    return Path(file)


file_argument = click.argument("file", type=click.Path(), callback=_named_file)


@click.command()
@file_argument
@click.option("--tenant", "slug", metavar="SLUG", help="Only this tenant. Leave it out for everything.")
@click.option("--replace", is_flag=True, help="Replace FILE if it exists.")
def backup(file: Path, slug: str | None, replace: bool) -> None:
    """Write the database and the stored files to FILE, a ZIP archive.

    Secrets stay encrypted. TENET_SECRET_KEY is not in the backup: keep a copy of it elsewhere.
    """
    with _cleaning_up_when_stopped(), connected(with_redis=False):
        from apps.operations.backups.making import back_up

        made = back_up(file, slug=slug, replace=replace, report=report)
    _warn(made.warnings)
    what = f"the tenant {slug}" if slug else f"everything ({_counted(len(made.manifest.tenants))})"
    click.echo(f"Backed up {what} to {printable(str(file))}: {file.stat().st_size:,} bytes.")
    click.echo("Restoring it takes the same secret key, which is not in it.")


@click.command()
@file_argument
@click.option("--tenant", "slug", metavar="SLUG", help="Only this tenant, beside those that are here.")
@click.option("--replace", is_flag=True, help="Discard the tenant, or everything, that is here now.")
@click.option("--lost-key", is_flag=True, help="Go on without the backup's key, and so without its secrets.")
def restore(file: Path, slug: str | None, replace: bool, lost_key: bool) -> None:
    """Restore what `tenet backup` wrote to FILE, and migrate it to this release.

    It needs the TENET_SECRET_KEY that the backup was made with. It restores all or nothing.
    """
    from apps.operations.backups.archive import reading

    with _cleaning_up_when_stopped(), reading(file) as opened, connected():
        from apps.operations.backups import restoring

        restored = restoring.restore(opened, slug=slug, replace=replace, lost_key=lost_key, report=report)
    _warn(restored.warnings)
    is_whole = slug is None and opened.manifest.scope == "everything"
    what = f"everything ({_counted(len(restored.slugs))})" if is_whole else f"the tenant {restored.slugs[0]}"
    click.echo(f"Restored {what}, as of {opened.manifest.made_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC.")
    if restored.not_migrated:
        causes = [f"{name}: {cause}" for name, cause in restored.not_migrated.items()]
        advice = "These tenants were not migrated. Mend the cause, and run `tenet migrate`."
        raise click.ClickException(printable("\n".join([advice, *causes])))


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        report(f"Warning: {printable(warning)}")


def _counted(tenants: int) -> str:
    return "1 tenant" if tenants == 1 else f"{tenants:,} tenants"


@contextmanager
def _cleaning_up_when_stopped() -> Iterator[None]:
    """SIGHUP is a lost SSH connection, unless nohup has it ignored."""
    heeded = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) != signal.SIG_IGN]
    before = {each: signal.signal(each, signal.default_int_handler) for each in heeded}
    try:
        yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
