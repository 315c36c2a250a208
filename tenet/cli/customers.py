"""One customer's data. Their right to it does not end when the tenant is suspended."""

import time
from typing import TYPE_CHECKING

import click

from tenet.cli.shared import Command, application_in, json_option, print_json, printable, tenant_option

if TYPE_CHECKING:
    from apps.operations.customers.finding import WhichCustomer

_NAMES = {
    "--external-id": ("external_id", "ID", "Your id for them, or such as telegram:12345."),
    "--email": ("email", "ADDRESS", "Their address. It also means every anonymous visitor who gave it."),
    "--id": ("customer_id", "ID", "Tenet's id for them."),
    "--conversation": ("conversation_id", "ID", "The id of any one of their conversations."),
}


def _naming_options(command: Command) -> Command:
    for flag, (name, metavar, help_text) in reversed(_NAMES.items()):
        command = click.option(flag, name, default="", metavar=metavar, help=help_text)(command)
    return command


@click.group()
def customer() -> None:
    """Export or erase what is kept about one customer."""


@customer.command()
@tenant_option
@_naming_options
def export(slug: str, **names: str) -> None:
    """Print all that is kept about a customer, as JSON."""
    _check_one(names)
    with application_in(slug, even_suspended=True):
        from apps.operations.customers.exporting import export_customer
        from apps.tenants.access import SYSTEM

        content = export_customer(_which(names), actor=SYSTEM)
    click.echo(content, nl=False)  # It is UTF-8, whatever the terminal's locale.


@customer.command()
@tenant_option
@_naming_options
@click.option("--yes", is_flag=True, help="Do not ask first.")
@json_option
def erase(slug: str, yes: bool, as_json: bool, **names: str) -> None:
    """Delete all that is kept about a customer, and wait until it is gone.

    It also finishes any earlier erasure that was interrupted.
    """
    _check_one(names)
    with application_in(slug, even_suspended=True):
        from apps.operations.customers.erasing import erase_customer, visible_erasures
        from apps.operations.customers.shapes import ErasureOut
        from apps.tenants.access import SYSTEM

        if not yes:
            click.confirm(f"{_described(_which(names))}\nErase them for good?", abort=True, err=True)
        erasure = erase_customer(_which(names), actor=SYSTEM)
        _finish_erasures()
        receipt = ErasureOut.from_orm(visible_erasures(SYSTEM).get(id=erasure.id)).model_dump(mode="json")
    if as_json:
        print_json(receipt)
    elif counts := [f"{name.replace('_', ' ')}: {n:,}" for name, n in receipt["removed"].items() if n]:
        click.echo(f"Erased {', '.join(counts)}.")
    else:
        click.echo("Nothing was kept about them.")


def _check_one(names: dict[str, str]) -> None:
    if sum(map(bool, names.values())) != 1:
        raise click.UsageError(f"Name the customer with exactly one of {', '.join(_NAMES)}.")


def _which(names: dict[str, str]) -> "WhichCustomer":
    from apps.operations.customers.finding import WhichCustomer

    return WhichCustomer(**names)


def _described(which: "WhichCustomer") -> str:
    from apps.operations.customers.finding import find_person
    from apps.tenants.access import SYSTEM

    person = find_person(which, actor=SYSTEM)
    counts = {
        "Conversations": person.conversations().count(),
        "runs": person.runs().count(),
        "approved answers": person.answers().count() + person.answers_to_their_gaps().count(),
        "test cases": person.test_cases().count(),
    }
    who = ", ".join(map(str, person.customers)) or "No customer was found"
    return printable(f"{who}. {', '.join(f'{name}: {count:,}' for name, count in counts.items())}.")


def _finish_erasures() -> None:
    """Runs their jobs here, since a worker may be absent or have a long queue."""
    from apps.common.tenancy import current_tenant
    from apps.jobs.runner import run_next
    from apps.operations.customers import finishing

    finishing.resume_unfinished()
    only = {"tenant": current_tenant().id, "kind": finishing.FINISH.name}
    while finishing.jobs().filter(error="").exists():
        if not run_next(finishing.FINISH.queue, only=only):
            time.sleep(0.2)
    if failed := finishing.jobs().exclude(error="").first():
        cause = f"Their conversations are gone, but not yet all the rest. {failed.error}"
        raise click.ClickException(printable(f"{cause}\nOnce that is mended, run this command again."))
