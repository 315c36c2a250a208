import click

from tenet.bootstrap import connected, prepare_database


@click.command()
def migrate() -> None:
    """Bring the shared tables and every tenant up to this release.

    It is safe to stop this and run it again, and to run several at once.
    """
    with connected():
        migrated = prepare_database()
    if migrated.tenants:
        click.echo(f"Tenants migrated: {migrated.tenants}.")
    if migrated.failures:
        raise click.ClickException(
            f"Not migrated: {', '.join(migrated.failures)}. Mend the cause above, and run this again."
        )
    click.echo("The database is up to date.")
