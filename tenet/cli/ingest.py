import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from apps.common.errors import InvalidInput, TenetError
from tenet.cli.shared import application_in, printable, scope_option, tenant_option, work_or_wait
from tenet.local.output import report

if TYPE_CHECKING:
    from uuid import UUID

    from apps.sources.models import Document


@click.command()
@click.argument("places", nargs=-1, required=True, metavar="PATH_OR_URL...")
@tenant_option
@scope_option("Show the documents only to callers with this scope.")
def ingest(places: tuple[str, ...], slug: str, scopes: tuple[str, ...]) -> None:
    """Index files, folders and web pages: text, Markdown, HTML and PDF.

    Giving one again replaces it. One that cannot be read is reported, and the rest go on.
    """
    with application_in(slug):
        from apps.sources.models import Document

        added: dict[UUID, str] = {}
        failures = 0
        for place in dict.fromkeys(found for given in places for found in _expand(given)):
            try:
                added[_add(place, scopes).id] = place
            except TenetError as error:
                failures += 1
                _complain(place, str(error))
        if added:
            _wait_until_indexed(list(added))
        for document in Document.objects.filter(id__in=added, status=Document.Status.FAILED).defer("text"):
            failures += 1
            _complain(added.pop(document.id), document.error)
    if added:
        click.echo(f"Indexed {len(added)} document{'' if len(added) == 1 else 's'}.")
    if failures:
        raise SystemExit(1)


def _is_url(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def _expand(place: str) -> Iterator[str]:
    """A folder stands for the readable files in it that are not hidden."""
    from apps.sources.readers import SUFFIXES

    if _is_url(place) or not os.path.isdir(place):  # noqa: PTH112 - Path.is_dir raises on a bad name
        yield place
        return
    files = [
        path
        for path in sorted(Path(place).rglob("*"))
        if not path.is_dir() and not any(part.startswith(".") for part in path.relative_to(place).parts)
    ]
    readable = [str(path) for path in files if path.suffix.lower() in SUFFIXES]
    if readable and len(readable) < len(files):
        report(f"{printable(place)}: skipping {len(files) - len(readable)} files of other kinds.")
    yield from readable or [place]


def _add(place: str, scopes: tuple[str, ...]) -> "Document":
    from django.core.files import File

    from apps.sources.documents import put_file
    from apps.sources.sync.download import put_url
    from apps.tenants.access import SYSTEM

    if _is_url(place):
        return put_url(place, scopes=scopes, actor=SYSTEM)
    path = Path(place)
    try:
        if path.is_dir():
            raise InvalidInput("The folder has no text, Markdown, HTML or PDF files.")
        if path.exists() and not path.is_file():
            raise InvalidInput("This is not a regular file.")
        with path.open("rb") as file:
            return put_file(
                File(file, path.name), external_id=str(path.resolve()), scopes=scopes, actor=SYSTEM
            )
    except OSError as error:
        raise InvalidInput(f"{error.strerror}.") from None


def _wait_until_indexed(document_ids: "list[UUID]") -> None:
    from tqdm import tqdm

    from apps.inference.local import prepare_models
    from apps.jobs.models import Queue
    from apps.jobs.presence import has_worker
    from apps.sources.models import Document

    pending = Document.objects.filter(id__in=document_ids, status=Document.Status.PENDING)
    if pending.exists() and not has_worker(Queue.INDEXING):
        prepare_models(report, embedder_only=True)
    with tqdm(total=len(document_ids), desc="Indexing", unit="doc", mininterval=0.5, leave=False) as bar:
        while remaining := pending.count():
            bar.update(len(document_ids) - remaining - bar.n)
            work_or_wait(Queue.INDEXING)


def _complain(place: str, cause: str) -> None:
    click.echo(printable(f"Error: {click.format_filename(place)}: {cause}"), err=True)
