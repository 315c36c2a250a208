import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from apps.common.errors import InvalidInput, TenetError
from tenet.cli.shared import application_in, printable, scope_option, tenant_option, work_or_wait
from tenet.cli.syncing import complain, follow_sync, start_sync
from tenet.local.output import report

if TYPE_CHECKING:
    from django.db.models import QuerySet

    from apps.sources.models import Document


@click.command()
@click.argument("places", nargs=-1, required=True, metavar="PATH_OR_URL...")
@tenant_option
@scope_option("Show the documents only to callers with this scope.")
@click.option("--crawl", is_flag=True, help="Follow each page's links, and keep the site in sync.")
@click.option("--include", multiple=True, metavar="PATTERN", help="Sync only these paths. Can be repeated.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Never sync these paths. Can be repeated.")
@click.option("--interval-minutes", type=int, metavar="N", help="The time between syncs. A day by default.")
@click.option("--force", is_flag=True, help="Believe what a sync finds, even if it looks like an outage.")
@click.option("--credential", help="For S3: ACCESS_KEY_ID:SECRET, or a reference such as env://NAME.")
@click.option("--region", help="For S3: the bucket's region.")
@click.option("--endpoint", metavar="URL", help="For an S3 service other than Amazon's.")
def ingest(places: tuple[str, ...], slug: str, scopes: tuple[str, ...], crawl: bool, **options: Any) -> None:
    """Index files, folders, ZIP archives and web pages.

    A sitemap, an s3://bucket/prefix and, with --crawl, a website are also kept in sync from then on.
    Giving one again replaces it. One that cannot be read is reported, and the rest go on.
    """
    options = {name: value for name, value in options.items() if value is not None and value != ()}
    force = options.pop("force")
    with application_in(slug):
        from django.db.models import Q

        from apps.sources.models import Document

        synced = [place for place in dict.fromkeys(places) if _is_synced(place, crawl)]
        if (options or force) and not synced:
            flag = next(iter(options), "force").replace("_", "-")
            raise InvalidInput(f"--{flag} is for a sitemap, an s3:// address, or a website with --crawl.")
        added, sources, failures = [], [], 0
        for place in dict.fromkeys(found for given in places for found in _expand(given)):
            try:
                if place in synced:
                    sources.append(start_sync(place, scopes, force=force, **options))
                else:
                    added.append(_add(place, scopes).id)
            except TenetError as error:
                failures += 1
                complain(place, str(error))
        documents = Document.objects.filter(Q(id__in=added) | Q(archive__in=added) | Q(source__in=sources))
        _prepare_to_index(documents, is_syncing=bool(sources))
        failures += sum(not follow_sync(source) for source in sources)
        _wait_until_indexed(documents)
        failures += _report(documents)
    if failures:
        raise SystemExit(1)


def _is_synced(place: str, crawl: bool) -> bool:
    from apps.sources.sync.addresses import is_sitemap

    return place.lower().startswith("s3://") or (_is_url(place) and (crawl or is_sitemap(place)))


def _is_url(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def _expand(place: str) -> Iterator[str]:
    """A folder stands for the readable files in it that are not hidden, nor Office's locks."""
    from apps.sources.readers import SUFFIXES

    if _is_url(place) or not os.path.isdir(place):  # noqa: PTH112 - Path.is_dir raises on a bad name
        yield place
        return
    files = [
        path
        for path in sorted(Path(place).rglob("*"))
        if not path.is_dir()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(place).parts)
    ]
    readable = [str(path) for path in files if path.suffix.lower() in SUFFIXES]
    if readable and len(readable) < len(files):
        skipped = len(files) - len(readable)
        kinds = "1 file of another kind" if skipped == 1 else f"{skipped:,} files of other kinds"
        report(f"{printable(place)}: skipping {kinds}.")
    yield from readable or [place]


def _add(place: str, scopes: tuple[str, ...]) -> "Document":
    from django.core.files import File

    from apps.sources.documents import put_file
    from apps.sources.readers import SUFFIXES
    from apps.sources.sync.download import put_url
    from apps.tenants.access import SYSTEM

    if _is_url(place):
        return put_url(place, scopes=scopes, actor=SYSTEM)
    path = Path(place)
    try:
        if path.is_dir():
            raise InvalidInput(f"The folder has no file that Tenet reads: {', '.join(SUFFIXES)}.")
        if path.exists() and not path.is_file():
            raise InvalidInput("This is not a regular file.")
        with path.open("rb") as file:
            return put_file(
                File(file, path.name), external_id=str(path.resolve()), scopes=scopes, actor=SYSTEM
            )
    except OSError as error:
        raise InvalidInput(f"{error.strerror}.") from None


def _prepare_to_index(documents: "QuerySet[Document]", *, is_syncing: bool) -> None:
    from apps.inference.local import prepare_models
    from apps.jobs.models import Queue
    from apps.jobs.presence import has_worker

    if (is_syncing or documents.filter(status="pending").exists()) and not has_worker(Queue.INDEXING):
        prepare_models(report, embedder_only=True)


def _wait_until_indexed(documents: "QuerySet[Document]") -> None:
    from tqdm import tqdm

    from apps.jobs.models import Queue
    from apps.sources.documents import count_by_status

    if not documents.filter(status="pending").exists():
        return
    with tqdm(desc="Indexing", unit="doc", mininterval=0.5, miniters=0, leave=False) as bar:
        while (counts := count_by_status(documents))["pending"]:
            bar.total = sum(counts.values())  # It grows as archives are unpacked.
            bar.update(bar.total - counts["pending"] - bar.n)
            work_or_wait(Queue.INDEXING)


def _report(documents: "QuerySet[Document]") -> int:
    """Returns how many failed. An archive is counted as the files in it."""
    files = documents.filter(members=None)
    failed = files.filter(status="failed").order_by("external_id").values_list("external_id", "error")
    for external_id, error in failed:
        complain(external_id, error)
    if ready := files.filter(status="ready").count():
        click.echo(f"Indexed {ready} document{'' if ready == 1 else 's'}.")
    return len(failed)
