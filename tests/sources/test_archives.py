from contextlib import contextmanager
from pathlib import Path

import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.db.models.functions import Now

from apps.jobs.leases import LEASE
from apps.jobs.models import Job
from apps.jobs.runner import drain, run_next
from apps.sources import indexing
from apps.sources.documents import change_document, delete_document, put_file
from apps.sources.models import Chunk, Document
from apps.tenants.access import SYSTEM
from tests.sources.files import zipped

pytestmark = pytest.mark.usefixtures("in_acme")

FILES = {"a.md": "We open at nine.", "b/c.txt": "Returns are free."}


def upload(files, **fields):
    return put_file(ContentFile(zipped(files) if isinstance(files, dict) else files, "help.ZIP"), **fields)


def by_id(field):
    return dict(Document.objects.values_list("external_id", field))


def test_each_file_is_a_document_and_the_archive_waits_for_them():
    archive = upload(FILES | {"empty.md": "", "bad.json": "{", "logo.png": "x"}, scopes=["staff"])
    run_next("indexing")
    assert by_id("status")["help.ZIP"] == "pending"
    drain()
    archive.refresh_from_db()
    assert by_id("status") == {
        "help.ZIP": "ready",
        "help.ZIP/a.md": "ready",
        "help.ZIP/b/c.txt": "ready",
        "help.ZIP/bad.json": "failed",
        "help.ZIP/empty.md": "failed",
    }
    assert "empty" in by_id("error")["help.ZIP/empty.md"]
    assert list(by_id("scopes").values()) == [["staff"]] * 5
    assert "- b/c.txt\n" in archive.text and "- logo.png: not a format" in archive.text
    assert not archive.chunks.exists()


def test_uploading_again_changes_only_what_has_changed():
    upload(FILES | {"gone.md": ""})
    drain()
    upload(FILES | {"a.md": "We open at ten."})
    drain()
    assert by_id("revision") == {"help.ZIP": 2, "help.ZIP/a.md": 2, "help.ZIP/b/c.txt": 1}
    assert set(Chunk.objects.values_list("text", flat=True)) == {"We open at ten.", "Returns are free."}


@pytest.mark.parametrize(
    ("files", "cause", "left"),
    [
        (b"Not an archive", "damaged", 1),
        ({"a.png": "x"}, "no files in a format", 1),
        ({"z.md": ""}, "z.md", 2),
    ],
)
def test_an_archive_with_nothing_to_read_fails_and_its_old_files_go(files, cause, left):
    upload(FILES)
    run_next("indexing")
    upload(files)
    drain()
    assert list(by_id("status").values()) == ["failed"] * left
    assert cause in by_id("error")["help.ZIP"]


def between_files(monkeypatch, change):
    """Makes the change after the first file has been added."""
    real = indexing.lock_revision

    @contextmanager
    def lock_revision(document):
        if Document.objects.count() == 2:
            monkeypatch.undo()
            change()
        with real(document) as is_current:
            yield is_current

    monkeypatch.setattr(indexing, "lock_revision", lock_revision)


def test_a_deletion_during_unpacking_leaves_nothing(monkeypatch):
    archive = upload(FILES)
    between_files(monkeypatch, lambda: delete_document(archive, actor=SYSTEM))
    drain()
    assert not Document.objects.exists() and not Job.objects.exists()
    assert not [path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()]


def test_a_change_of_access_during_unpacking_reaches_every_file(monkeypatch):
    archive = upload(FILES)
    between_files(
        monkeypatch, lambda: change_document(archive, scopes=["staff"], enabled=False, actor=SYSTEM)
    )
    run_next("indexing")
    assert list(Document.objects.values_list("scopes", "enabled")) == [(["staff"], False)] * 3


def test_unpacking_twice_adds_nothing(monkeypatch):
    archive = upload(FILES)
    between_files(monkeypatch, lambda: indexing.index_document(str(archive.id), archive.revision))
    run_next("indexing")
    assert list(by_id("revision").values()) == [1] * 3


def test_an_archive_does_not_spin_while_its_files_are_being_read_elsewhere():
    archive = upload(FILES)
    run_next("indexing")
    Job.objects.exclude(payload__document_id=str(archive.id)).update(leased_until=Now() + LEASE)
    assert run_next("indexing")
    waiting = Job.objects.get(payload__document_id=str(archive.id))
    assert (waiting.due_at - waiting.created_at).total_seconds() > 1


def test_long_paths_stay_apart():
    upload({f"{'x' * 700}/{name}": text for name, text in FILES.items()})
    run_next("indexing")
    assert set(by_id("file_name").values()) == {"help.ZIP", "a.md", "c.txt"}
