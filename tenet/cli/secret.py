import click

from tenet.bootstrap import application


@click.group()
def secret() -> None:
    """Look after the encrypted store."""


@secret.command()
def rotate() -> None:
    """Re-encrypt every stored secret under TENET_SECRET_KEY.

    List the earlier keys in TENET_OLD_SECRET_KEYS. It is safe to stop this and run it again.
    """
    with application():
        from apps.secrets.rotation import rotate_everything
        from apps.tenants.access import SYSTEM

        rotation = rotate_everything(actor=SYSTEM)
    click.echo(f"Secrets re-encrypted: {rotation.reencrypted}.")
    if rotation.failures:
        raise click.ClickException(
            "\n".join(["These could not be read, and are unchanged:", *rotation.failures])
        )
    click.echo("Every stored secret is under the current key.")
