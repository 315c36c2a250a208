import click

from tenet.bootstrap import application
from tenet.cli.shared import json_option, print_json, printable


@click.group()
def tenant() -> None:
    """Create and manage tenants."""


@tenant.command()
@click.argument("slug")
@click.option("--name", default="", help="What customers see. The slug by default.")
@json_option
def create(slug: str, name: str, as_json: bool) -> None:
    """Create a tenant, and print an API key with its admin role."""
    with application():
        from apps.tenants.access import SYSTEM
        from apps.tenants.lifecycle import create_tenant_with_key

        _, secret = create_tenant_with_key(slug, name=name, actor=SYSTEM)
        if as_json:
            print_json({"slug": slug, "api_key": secret})
        else:
            click.echo(f"Created the tenant {slug}. Its API key is shown only this once:\n{secret}")


@tenant.command("list")
@json_option
def list_tenants(as_json: bool) -> None:
    """List the tenants."""
    with application():
        from apps.tenants.access import SYSTEM
        from apps.tenants.lifecycle import visible_tenants

        rows = list(visible_tenants(SYSTEM).values("slug", "name", "suspended"))
    if as_json:
        print_json(rows)
        return
    for row in rows:
        click.echo(f"{row['slug']:<24} {printable(row['name'])}{' (suspended)' if row['suspended'] else ''}")


@tenant.command()
@click.argument("slug")
def suspend(slug: str) -> None:
    """Stop a tenant's keys, console and widget. Its data is kept."""
    _set_suspended(slug, suspended=True)


@tenant.command()
@click.argument("slug")
def resume(slug: str) -> None:
    """Undo `suspend`."""
    _set_suspended(slug, suspended=False)


@tenant.command()
@click.argument("slug")
@click.confirmation_option(prompt="Delete this tenant and all its data, for good?")
def delete(slug: str) -> None:
    """Delete a tenant with its documents, conversations and keys."""
    with application():
        from apps.jobs.runner import run_next
        from apps.tenants.access import SYSTEM
        from apps.tenants.lifecycle import delete_tenant, find_tenant

        delete_tenant(find_tenant(slug), actor=SYSTEM)
        while run_next("indexing", only={"tenant": None}):  # Its files go now, worker or not.
            pass
    click.echo(f"Deleted the tenant {slug}.")


def _set_suspended(slug: str, *, suspended: bool) -> None:
    with application():
        from apps.tenants.access import SYSTEM
        from apps.tenants.lifecycle import change_tenant, find_tenant

        change_tenant(find_tenant(slug), suspended=suspended, actor=SYSTEM)
    click.echo(f"The tenant {slug} is {'suspended' if suspended else 'active'}.")
