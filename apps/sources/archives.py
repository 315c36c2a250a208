"""Makes a document of each file in a ZIP archive, whose own document lists them and waits for them."""

import hashlib
from datetime import timedelta
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from django.core.files import File

from apps.common.database.connections import release_connection
from apps.common.errors import InvalidInput, TooLarge
from apps.jobs.leases import runnable_jobs
from apps.sources import documents, indexing
from apps.sources.chunks import remove_chunks
from apps.sources.models import Document
from apps.sources.originals import local_copy, reading_limits
from apps.sources.readers import unpack_file
from apps.sources.readers.formats import ARCHIVE_SUFFIX
from apps.sources.readers.writing import inline
from apps.sources.readers.zip import Member
from apps.tenants.access import SYSTEM

_LOOK_AGAIN = timedelta(seconds=2)


def unpack(archive: Document) -> None:
    if archive.chunked_revision != archive.revision:
        try:
            _add_members(archive)
        except (InvalidInput, TooLarge):
            # As with any document, what it said before goes even if its replacement cannot be read.
            _delete_members(archive, keep=set())
            raise
    _finish_or_wait(archive)


def _add_members(archive: Document) -> None:
    release_connection()
    with TemporaryDirectory() as folder:
        with local_copy(archive) as path:
            members = unpack_file(path, Path(folder), limits=reading_limits())
        wanted = {_external_id(archive, member): member for member in members if not member.skipped}
        if not wanted:
            raise InvalidInput("The archive has no files in a format that Tenet reads.")
        _delete_members(archive, keep=set(wanted))
        for external_id, member in wanted.items():
            # The lock orders each file before or after a deletion or a change of scopes, never across one.
            with indexing.lock_revision(archive) as is_current:
                if not is_current:
                    return
                archive.refresh_from_db(fields=["scopes", "enabled", "source"])
                _add(archive, external_id, member, Path(folder))
    with indexing.lock_revision(archive) as is_current:
        if is_current:
            archive.text, archive.chunked_revision = _listing(members), archive.revision
            archive.save(update_fields=["text", "chunked_revision"])
            # Its external id may have been that of an ordinary document until now.
            archive.links.all().delete()
            remove_chunks(archive)


def _add(archive: Document, external_id: str, member: Member, folder: Path) -> None:
    name, cause = PurePosixPath(member.path).name[-255:], member.failure
    if not cause:
        try:
            with (folder / member.unpacked_as).open("rb") as file:
                documents.put_file(
                    File(file, name),
                    external_id=external_id,
                    scopes=archive.scopes,
                    source=archive.source,
                    archive=archive,
                )
            return
        except (InvalidInput, TooLarge) as error:
            cause = str(error)
    documents.put_failure(
        external_id, name, cause, scopes=archive.scopes, source=archive.source, archive=archive
    )


def _delete_members(archive: Document, *, keep: set[str]) -> None:
    for member_id, external_id in list(archive.members.values_list("id", "external_id")):
        if external_id not in keep:
            with indexing.lock_revision(archive) as is_current:
                member = archive.members.filter(id=member_id).defer("text").select_for_update().first()
                if is_current and member:
                    documents.delete_document(member, actor=SYSTEM)


def _finish_or_wait(archive: Document) -> None:
    with indexing.lock_revision(archive) as is_current:
        if not is_current:
            return
        status, error = Document.Status.READY, ""
        if waiting := archive.members.filter(status=Document.Status.PENDING).values_list("id", flat=True)[
            :100
        ]:
            status = Document.Status.PENDING
            _queue_behind(archive, [str(member_id) for member_id in waiting])
        elif not archive.members.filter(status=Document.Status.READY).exists():
            cause = archive.members.order_by("external_id").values_list("file_name", "error").first() or ()
            status, error = (
                Document.Status.FAILED,
                f"No file in the archive could be read. {': '.join(cause)}",
            )
        Document.objects.filter(id=archive.id).update(status=status, error=error.strip())


def _queue_behind(archive: Document, member_ids: list[str]) -> None:
    """With no file's job ahead of it, as when one is running elsewhere, looking again at once would spin."""
    ahead = runnable_jobs().filter(kind=indexing.INDEX_DOCUMENT.name, payload__document_id__in=member_ids)
    payload = {"document_id": str(archive.id), "revision": archive.revision}
    indexing.INDEX_DOCUMENT.enqueue(payload, delay=None if ahead.exists() else _LOOK_AGAIN)


def _external_id(archive: Document, member: Member) -> str:
    whole, limit = f"{archive.external_id}/{member.path}", documents.MAX_EXTERNAL_ID_CHARACTERS
    if len(whole) <= limit:
        return whole
    return f"{whole[: limit - 17]}~{hashlib.sha256(whole.encode()).hexdigest()[:16]}"


def _listing(members: list[Member]) -> str:
    files = [f"- {inline(member.path)}" for member in members if not member.skipped]
    skipped = [f"- {inline(member.path)}: {member.skipped}" for member in members if member.skipped]
    return "\n".join(["## Files", "", *files, *(["", "## Skipped", "", *skipped] if skipped else [])])


indexing.UNPACKERS[ARCHIVE_SUFFIX] = unpack
