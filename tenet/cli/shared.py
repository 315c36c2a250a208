import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click

from tenet.bootstrap import application

Command = TypeVar("Command", bound=Callable[..., None])

tenant_option = click.option("--tenant", "slug", required=True, metavar="SLUG", help="The tenant to work in.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def scope_option(help_text: str) -> Callable[[Command], Command]:
    return click.option(
        "--scope", "scopes", multiple=True, metavar="SCOPE", help=f"{help_text} Can be repeated."
    )


@contextmanager
def application_in(slug: str | None, *, even_suspended: bool = False) -> Iterator[None]:
    """The application, inside a tenant if one is named."""
    with application():
        from apps.common.tenancy import enter_tenant, outside_tenants
        from apps.tenants.lifecycle import find_active_tenant, find_tenant

        find = find_tenant if even_suspended else find_active_tenant
        with outside_tenants() if slug is None else enter_tenant(find(slug)):
            yield


def work_or_wait(queue: str) -> None:
    """Let a worker get on with the tenant's jobs. With no worker, run the next one here."""
    from apps.common.tenancy import current_tenant
    from apps.jobs.presence import has_worker
    from apps.jobs.runner import run_next

    if has_worker(queue) or not run_next(queue, only={"tenant": current_tenant().id}):
        time.sleep(0.1)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, default=str))


def printable(text: str) -> str:
    """A document or a file name must not send control codes to the terminal."""
    return "".join(
        c if c in "\n\t" or not ("\x00" <= c < " " or "\x7f" <= c <= "\x9f") else " " for c in text
    )
