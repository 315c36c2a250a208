"""Puts a tenant's files back. Until the restore has committed, no file that was there is touched."""

import hashlib
from contextlib import suppress
from tempfile import TemporaryFile

from django.core.files import File
from django.core.files.storage import default_storage

from apps.jobs.models import Job
from apps.operations.backups.archive import PIECE_BYTES, Backup
from apps.operations.backups.failures import STORAGE_ERRORS
from apps.operations.backups.manifest import TenantPart
from apps.tenants.files import files_in
from apps.tenants.lifecycle import DELETE_FOLDER
from apps.tenants.models import Tenant


class RestoredFiles:
    def __init__(self, backup: Backup, part: TenantPart) -> None:
        self._backup, self._folder = backup, part.schema_name
        self._entries = {f"{self._folder}/{path}": entry for path, entry in backup.files_of(part).items()}
        self._added: list[str] = []
        self._differing: list[str] = []
        self._surplus: set[str] = set()

    def add_missing(self) -> None:
        present = set(files_in(self._folder))
        if self._folder_is_ours():
            self._surplus = present - set(self._entries)
        for name, entry in self._entries.items():
            if name not in present:
                self._added.append(name)
                self._save(name)
            elif _digest_of(name) != self._backup.digest_of(entry):
                self._differing.append(name)

    def undo(self) -> None:
        for name in self._added:
            with suppress(*STORAGE_ERRORS):  # The storage may be why the restore failed.
                default_storage.delete(name)

    def finish(self) -> None:
        for name in self._differing:
            default_storage.delete(name)
            self._save(name)
        for name in self._surplus:
            default_storage.delete(name)

    def _folder_is_ours(self) -> bool:
        """Otherwise what it holds may be another installation's, which has the same bucket."""
        being_deleted = Job.objects.filter(kind=DELETE_FOLDER.name, payload__folder=self._folder)
        return Tenant.objects.filter(schema_name=self._folder).exists() or being_deleted.exists()

    def _save(self, name: str) -> None:
        with TemporaryFile() as copy:  # S3 asks for the size first.
            copy.writelines(self._backup.pieces(self._entries[name]))
            copy.seek(0)
            default_storage.save(name, File(copy))


def _digest_of(name: str) -> str:
    digest = hashlib.sha256()
    with default_storage.open(name) as stored:
        while piece := stored.read(PIECE_BYTES):
            digest.update(piece)
    return digest.hexdigest()
