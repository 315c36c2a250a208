"""The part of `tenet ingest` that starts a source's sync and follows it to its end."""

from typing import TYPE_CHECKING, Any

import click

from tenet.cli.shared import printable, work_or_wait
from tenet.local.output import report

if TYPE_CHECKING:
    from apps.sources.models import Source

_REPORTED = ("added", "changed", "unchanged", "removed", "failed", "skipped")


def start_sync(address: str, scopes: tuple[str, ...], *, force: bool, **options: Any) -> "Source":
    """A source that exists keeps what is not given again, so leaving out --scope never makes it public."""
    from apps.sources.sync import sources
    from apps.tenants.access import SYSTEM

    source = sources.find_source(address, endpoint=options.get("endpoint", ""), actor=SYSTEM)
    if source is None:
        source = sources.add_source(address, scopes=scopes, **options, actor=SYSTEM)
    elif scopes or options:
        options.pop("endpoint", None)
        sources.change_source(source, scopes=scopes or None, **options, actor=SYSTEM)
    return sources.sync_source(source, force=force, actor=SYSTEM)


def follow_sync(source: "Source") -> bool:
    """Say whether all went well. A file that was refused is reported later, as a failed document."""
    from tqdm import tqdm

    from apps.jobs.models import Queue
    from apps.jobs.presence import has_worker
    from apps.sources.sync.runs import counts_of

    with tqdm(desc="Syncing", unit="page", mininterval=0.5, miniters=0, leave=False) as bar:
        while (run := source.runs.first()) and not run.finished_at:
            counts = counts_of(run)
            bar.total = sum(counts.values())
            bar.update(bar.total - counts["waiting"] - bar.n)
            work_or_wait(Queue.INDEXING)
    if run is None:
        complain(source.address, "The source was deleted.")
        return False
    refused = source.documents.filter(digest="").values("external_id")
    failed = run.items.filter(outcome="failed").exclude(role="robots").exclude(address__in=refused)
    problems = [*failed.order_by("address").values_list("address", "reason")]
    problems += [(source.address, run.cause)] if run.cause else []
    for address, cause in problems:
        complain(address, cause.removeprefix(f"{address}: "))
    if run.status in ("complete", "incomplete"):
        counts = counts_of(run)
        click.echo(printable(f"{source}: {', '.join(f'{counts[name]} {name}' for name in _REPORTED)}."))
    if not has_worker(Queue.INDEXING):
        report("It is kept in sync while `tenet up` runs.")
    return not problems


def complain(place: str, cause: str) -> None:
    click.echo(printable(f"Error: {click.format_filename(place)}: {cause}"), err=True)
