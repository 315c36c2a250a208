"""Makes a backup. It changes nothing, so it can be taken before an upgrade's migrations too."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone
from psycopg import sql

from apps.common.cipher import keyring
from apps.common.errors import Conflict, InvalidInput, NotFound
from apps.common.folders import home_folder
from apps.common.tenancy import PUBLIC_SCHEMA
from apps.operations.backups import archive, tables
from apps.operations.backups.failures import explaining
from apps.operations.backups.manifest import (
    SHARED_FOLDER,
    VERSION,
    Manifest,
    Part,
    Table,
    TenantPart,
    files_entry,
    table_entry,
    tenant_folder,
)
from apps.operations.backups.shared_rows import SESSIONS, SharedRows, tables_with_tenants_rows
from apps.operations.backups.tables import Shape
from apps.tenants import history
from apps.tenants.backup_lock import holding_still
from apps.tenants.files import files_in
from apps.tenants.models import Tenant
from apps.tenants.schemas import applied_migrations

_ORIGINALS = sql.SQL("SELECT count(*) FROM {} WHERE original <> '' AND NOT original = ANY({}::text[])")


@dataclass
class Made:
    manifest: Manifest
    warnings: list[str] = field(default_factory=list)


def back_up(
    path: Path, *, slug: str | None = None, replace: bool = False, report: Callable[[str], None]
) -> Made:
    """Of one tenant, or of everything."""
    path = _checked(path, replace=replace)
    with explaining("No backup was made"), holding_still(report), archive.writing(path) as writer:
        copier = _Copier(writer, report)
        manifest = copier.copy_database(slug)
        # After the snapshot has ended, since an open one keeps dead rows alive.
        for part in manifest.tenants:
            copier.copy_files(part)
        writer.finish(manifest)
    used = {key_id for part in (manifest.shared, *manifest.tenants) for key_id in part.key_ids}
    if not all(map(keyring().has, used)):
        copier.warnings.append(
            "Some secrets are encrypted under another TENET_SECRET_KEY than this command has. "
            "A restore will need that key."
        )
    return Made(manifest, copier.warnings)


def _checked(path: Path, *, replace: bool) -> Path:
    with explaining(f"Cannot write {path}"):
        target = path.resolve()
        if not target.parent.is_dir():
            raise InvalidInput(f"Cannot write {path}: there is no folder {target.parent}.")
        if path.exists() and not target.is_file():
            raise InvalidInput(f"{path} is not a regular file. Name a file, such as tenet-backup.zip.")
        if target.exists() and target.stat().st_size and not replace:
            raise Conflict(f"{path} already exists. Choose another name, or add --replace.")
    return target


class _Copier:
    def __init__(self, writer: archive.Writer, report: Callable[[str], None]) -> None:
        self._writer, self._report = writer, report
        self._files: dict[UUID, list[str]] = {}
        self.warnings: list[str] = []

    @transaction.atomic
    def copy_database(self, slug: str | None) -> Manifest:
        tables.run(sql.SQL("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"))
        tables.settle_session()
        made_at = timezone.now()
        if not (applied := _known_migrations(PUBLIC_SCHEMA)):
            raise NotFound(
                f"There is nothing to back up: Tenet has never run with this database or in {home_folder()}. "
                "Check TENET_HOME and DATABASE_URL."
            )
        # Only the columns that every release has.
        everyone = Tenant.objects.only("slug", "schema_name")
        chosen = list(everyone if slug is None else everyone.filter(slug=slug))
        if slug is not None and not chosen:
            raise NotFound(f"There is no tenant {slug!r}.")
        parts = []
        for number, tenant in enumerate(chosen, 1):
            self._report(f"Copying tenant {number} of {len(chosen)}: {tenant.slug}")
            with transaction.atomic():
                parts.append(self._copy_tenant(tenant))
                # Frees its locks. PostgreSQL has room for only a few thousand.
                transaction.set_rollback(True)
        return Manifest(
            format="tenet-backup",
            version=VERSION,
            release=version("tenet"),
            made_at=made_at,
            scope="everything" if slug is None else "tenant",
            key_id=keyring().current_id,
            shared=self._copy_shared(applied, None if slug is None else parts[0]),
            tenants=parts,
        )

    def copy_files(self, part: TenantPart) -> None:
        names = self._files.pop(part.id)
        if names:
            self._report(f"Copying the files of {part.slug}: {len(names):,}")
        tried: set[str] = set()
        while names:
            gone = [name for name in names if not self._copy_file(part, name)]
            part.files += len(names) - len(gone)
            tried.update(names)
            # An erasure puts a trace archive's next revision in its place.
            folders = sorted({name.rpartition("/")[0] for name in gone})
            names = sorted({name for folder in folders for name in files_in(folder)} - tried)

    def _copy_file(self, part: TenantPart, name: str) -> bool:
        try:
            stored = default_storage.open(name)
        except FileNotFoundError:
            return False
        entry = files_entry(part.folder) + name.removeprefix(f"{part.schema_name}/")
        with stored, self._writer.entry(entry) as target:
            shutil.copyfileobj(stored, target, archive.PIECE_BYTES)
        return True

    def _copy_tenant(self, tenant: Tenant) -> TenantPart:
        schema = tenant.schema_name
        if not (applied := _known_migrations(schema)):
            raise Conflict(f"The tables of the tenant {tenant.slug} are missing. Restore it, or delete it.")
        own = tables.shapes(applied, shared=False)
        queries = {shape: _every_row(shape, schema) for shape in own.values()}
        part = self._copy_tables(tenant_folder(tenant.slug), applied, queries, counted_in=schema)
        self._files[tenant.id] = stored = list(files_in(schema))
        [(missing,)] = tables.run(_ORIGINALS.format(own["sources_document"].within(schema), stored))
        if missing:
            self.warnings.append(
                f"Original files of {tenant.slug} that are not in the storage, and so not in the backup: "
                f"{missing:,}. Check TENET_STORAGE_URL and TENET_HOME."
            )
        return TenantPart(id=tenant.id, slug=tenant.slug, schema_name=schema, **part)

    def _copy_shared(self, applied: frozenset[history.Key], only: TenantPart | None) -> Part:
        shared = tables.shapes(applied, shared=True)
        if only is None:
            kept = [shape for shape in shared.values() if shape.name != SESSIONS]
            queries = {shape: _every_row(shape, PUBLIC_SCHEMA) for shape in kept}
            return Part(**self._copy_tables(SHARED_FOLDER, applied, queries, counted_in=PUBLIC_SCHEMA))
        own = tables.shapes(only.applied, shared=False).values()
        rows = SharedRows(only.id, PUBLIC_SCHEMA, only.schema_name, own)
        queries = {shape: rows.select(shape, shape.columns) for shape in tables_with_tenants_rows(shared)}
        return Part(**self._copy_tables(SHARED_FOLDER, applied, queries, counted_in=None))

    def _copy_tables(
        self,
        folder: str,
        applied: frozenset[history.Key],
        queries: Mapping[Shape, sql.Composed],
        *,
        counted_in: str | None,
    ) -> dict[str, Any]:
        copied, key_ids = {}, set[str]()
        for shape, query in queries.items():
            with self._writer.entry(table_entry(folder, shape.name)) as entry:
                rows = tables.copy_out(query, entry)
            last_id = tables.last_id(shape, counted_in) if counted_in else None
            copied[shape.name] = Table(columns=list(shape.columns), rows=rows, last_id=last_id)
            if shape.holds_secrets:
                used = tables.run(sql.SQL("SELECT DISTINCT key_id FROM ({}) AS copied").format(query))
                key_ids.update(key_id for (key_id,) in used)
        return {"migrations": sorted(map(".".join, applied)), "tables": copied, "key_ids": sorted(key_ids)}


def _every_row(shape: Shape, schema: str) -> sql.Composed:
    return sql.SQL("SELECT {} FROM {}").format(tables.listed(shape.columns), shape.within(schema))


def _known_migrations(schema: str) -> frozenset[history.Key]:
    applied = applied_migrations(schema)
    history.check_known(applied)
    return applied
