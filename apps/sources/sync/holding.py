"""What every part of a run shares: the right to write, and the ways to stop."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.common.errors import TenetError
from apps.common.tenancy import current_tenant
from apps.sources.models import Document
from apps.sources.models.sync import Source, SyncRun


class Superseded(Exception):
    """The run was stopped, or another worker has taken it over."""


class SyncFailed(TenetError):
    """What the source shows cannot be believed, so the run ends and changes nothing more."""


@contextmanager
def holding(run: SyncRun) -> Iterator[None]:
    """A transaction in which this worker still has the run and its source cannot change. Saves the run."""
    with transaction.atomic():
        source = lock_source(run.source_id)
        if not (source and running(run.id).filter(holder=run.holder).exists()):
            raise Superseded
        run.source = source
        yield
        run.save()


def lock_source(source_id: object) -> Source | None:
    """Always before any of its documents is locked."""
    return Source.objects.select_for_update(no_key=True).filter(id=str(source_id), deleted=False).first()


def running(run_id: object) -> QuerySet[SyncRun]:
    return SyncRun.objects.filter(id=str(run_id), status=SyncRun.Status.RUNNING)


def own_documents(source: Source) -> QuerySet[Document]:
    """The files in an archive follow it."""
    return Document.objects.filter(source=source, archive=None).defer("text")


def wait(run: SyncRun, seconds: float) -> None:
    run.not_before = timezone.now() + timedelta(seconds=seconds)


def cut_short(run: SyncRun, cause: str) -> None:
    """The run goes on, but will not have seen the whole source."""
    run.cause = run.cause or cause


def tally(run: SyncRun, name: str, more: int = 0) -> int:
    run.progress[name] = total = int(run.progress.get(name, 0)) + more
    return total


def staging_folder(run: SyncRun) -> str:
    return f"{current_tenant().schema_name}/sync/{run.id.hex}"
