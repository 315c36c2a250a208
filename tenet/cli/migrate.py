import click

from tenet.bootstrap import connected, prepare_database
from tenet.local.output import report


@click.command()
def migrate() -> None:
    """Bring the shared tables and every tenant up to this release.

    It is safe to stop this and run it again, and to run several at once.
    """
    with connected(with_redis=False):
        from apps.operations.backups import staging
        from apps.tenants.backup_lock import holding_still

        migrated = prepare_database()
        if staging.leftovers():
            with holding_still(report):
                staging.drop_leftovers()
    if migrated.tenants:
        click.echo(f"Tenants migrated: {migrated.tenants}.")
    if migrated.failures:
        raise click.ClickException(
            f"Not migrated: {', '.join(migrated.failures)}. Mend the cause above, and run this again."
        )
    click.echo("The database is up to date.")
