"""Users and API keys."""

import click

from tenet.bootstrap import application
from tenet.cli.shared import application_in, json_option, print_json, scope_option, tenant_option

ROLES = click.Choice(["admin", "agent", "viewer"])


@click.group()
def user() -> None:
    """Manage who can sign in to the console."""


@user.command("create")
@click.argument("email")
@click.option("--name", default="", help="What customers see above this person's replies.")
@click.option("--operator", is_flag=True, help="Let them manage tenants and users.")
@json_option
def create_user(email: str, name: str, operator: bool, as_json: bool) -> None:
    """Create a user, and print a generated password."""
    with application():
        from apps.tenants import users
        from apps.tenants.access import SYSTEM

        login = users.create_user(email, name=name, is_operator=operator, actor=SYSTEM)
        _print_login(login.email, login.password, as_json=as_json)


@user.command()
@click.argument("email")
@json_option
def password(email: str, as_json: bool) -> None:
    """Give a user a new, generated password."""
    with application():
        from apps.tenants import users
        from apps.tenants.access import SYSTEM

        login = users.reset_password(users.find_user(email), actor=SYSTEM)
        _print_login(login.email, login.password, as_json=as_json)


@user.command()
@click.argument("email")
@click.argument("role", type=ROLES)
@tenant_option
@scope_option("A scope that they hold.")
def role(email: str, role: str, slug: str, scopes: tuple[str, ...]) -> None:
    """Give a user a role in a tenant."""
    with application():
        from apps.tenants import users
        from apps.tenants.access import SYSTEM
        from apps.tenants.lifecycle import find_tenant
        from apps.tenants.models import Role

        users.set_member(find_tenant(slug), users.find_user(email), Role(role), scopes=scopes, actor=SYSTEM)
    click.echo(f"{email} has the role {role} in {slug}.")


@user.command("reset-two-factor")
@click.argument("email")
def reset_two_factor(email: str) -> None:
    """Remove a user's lost second factor, and end their sessions."""
    with application():
        from apps.tenants.access import SYSTEM
        from apps.tenants.login.factors import reset_second_factor
        from apps.tenants.users import find_user

        reset_second_factor(find_user(email), actor=SYSTEM)
    click.echo(
        f"{email} has no second factor now. Where one is required, they set it up at their next login."
    )


@user.command("require-two-factor")
@click.option("--tenant", "slug", metavar="SLUG", help="Of this tenant's members. Leave it out for everyone.")
@click.option("--off", is_flag=True, help="Stop requiring it.")
def require_two_factor(slug: str | None, off: bool) -> None:
    """Require two-factor login."""
    with application_in(slug):
        from apps.tenants.access import SYSTEM
        from apps.tenants.login import rules

        rules.require_two_factor(not off, actor=SYSTEM)
    whom = f"the members of {slug}" if slug else "everyone"
    click.echo(f"The rule for {whom} is lifted." if off else f"Two-factor login is required of {whom}.")


@user.command("confirm-email")
@click.argument("email")
def confirm_email(email: str) -> None:
    """Vouch that someone who joined by a copied link owns their address."""
    with application():
        from apps.tenants import users
        from apps.tenants.access import SYSTEM

        users.confirm_email(users.find_user(email), actor=SYSTEM)
    click.echo(f"{email} is confirmed.")


@click.group()
def key() -> None:
    """Issue and revoke API keys."""


@key.command("create")
@click.argument("name")
@click.option("--tenant", "slug", metavar="SLUG", help="The tenant that the key opens.")
@click.option("--operator", is_flag=True, help="Make it an operator's key, for /api/v1/platform.")
@click.option("--role", type=ROLES, default="agent", show_default=True, help="Its role in the tenant.")
@scope_option("A scope that it holds.")
@json_option
def create_key(
    name: str, slug: str | None, operator: bool, role: str, scopes: tuple[str, ...], as_json: bool
) -> None:
    """Issue a key, and print it this once."""
    if (slug is not None) == operator:
        raise click.ClickException("Give either --tenant or --operator.")
    with application_in(slug):
        from apps.tenants.access import SYSTEM
        from apps.tenants.keys import issue_key
        from apps.tenants.models import Role

        issued = issue_key(name, role=Role.ADMIN if operator else Role(role), scopes=scopes, actor=SYSTEM)
        if as_json:
            print_json({"id": issued.key.id, "api_key": issued.secret})
        else:
            click.echo(issued.secret)


@key.command()
@click.argument("key_id", metavar="ID")
@click.option("--tenant", "slug", metavar="SLUG", help="Its tenant. Leave it out for an operator's key.")
def revoke(key_id: str, slug: str | None) -> None:
    """Revoke a key."""
    with application_in(slug):
        from apps.common.lookup import find
        from apps.tenants.access import SYSTEM
        from apps.tenants.keys import revoke_key, visible_keys

        revoke_key(find(visible_keys(SYSTEM), key_id), actor=SYSTEM)
    click.echo("The key is revoked.")


def _print_login(email: str, password: str, *, as_json: bool) -> None:
    if as_json:
        print_json({"email": email, "password": password})
    else:
        click.echo(f"Email:    {email}\nPassword: {password}")
