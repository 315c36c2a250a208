import click

from contract import keeping
from tenet.bootstrap import setup_django


@click.command()
@click.option("--refresh", is_flag=True, help="If nothing breaks, add what is new to the released contract.")
def main(refresh: bool) -> None:
    """Check that the code keeps the released contract."""
    setup_django()
    from contract.current import current_files

    if found := (keeping.refresh if refresh else keeping.find_breaks)(current_files()):
        raise click.ClickException("\n  ".join(["This would break callers:", *found]))
    click.echo("The released contract is up to date." if refresh else "The released contract is kept.")


main()
