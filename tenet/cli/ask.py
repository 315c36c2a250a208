import textwrap
from typing import Any

import click

from tenet.cli.shared import (
    application_in,
    json_option,
    print_json,
    printable,
    scope_option,
    tenant_option,
    work_or_wait,
)
from tenet.local.output import report


@click.command()
@click.argument("question")
@tenant_option
@scope_option("Also use documents with this scope.")
@json_option
def ask(question: str, slug: str, scopes: tuple[str, ...], as_json: bool) -> None:
    """Ask the agent one question."""
    with application_in(slug):
        turn = _run_turn(question, scopes)
    if as_json:
        print_json(turn)
        return
    click.echo(printable(turn["text"]))
    for cited in turn["citations"]:
        place = ", ".join(
            filter(None, [cited["title"], cited["page"] and f"page {cited['page']}", cited["url"]])
        )
        click.echo(printable(f"\n[{cited['number']}] {place}\n{textwrap.indent(cited['quote'], '    > ')}"))


def _run_turn(question: str, scopes: tuple[str, ...]) -> dict[str, Any]:
    from django.utils import timezone

    from apps.conversations import inbound
    from apps.conversations.shapes import TurnOut
    from apps.inference.local import prepare_models
    from apps.jobs.models import Queue
    from apps.jobs.presence import has_worker
    from apps.tenants.access import SYSTEM

    inbound.check_question(question)
    if not has_worker(Queue.TURNS):
        prepare_models(report)  # Before the turn's clock starts.
    turn = inbound.ask(question, surface="cli", scopes=scopes, actor=SYSTEM)
    while not turn.result and timezone.now() < turn.deadline:
        work_or_wait(Queue.TURNS)
        turn.refresh_from_db()
    return TurnOut.from_orm(inbound.wait_for(turn)).model_dump(mode="json")
