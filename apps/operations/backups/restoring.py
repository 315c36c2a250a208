"""Restores a backup: all of it is checked and staged first, and one transaction then puts it in place."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from django.db import DatabaseError, Error, OperationalError, connection, transaction
from psycopg.errors import DeadlockDetected

from apps.common.database.connections import lock_until_commit
from apps.common.errors import Conflict
from apps.common.tenancy import PUBLIC_SCHEMA, enter_tenant
from apps.jobs.models import Job, StandingJob
from apps.operations.backups import going_back, merging, refusals, staging, tables
from apps.operations.backups.archive import Backup, Damaged
from apps.operations.backups.failures import explaining
from apps.operations.backups.manifest import TenantPart
from apps.operations.backups.stored_files import RestoredFiles
from apps.prompts.built_in import sync_built_in_prompts
from apps.sources.spaces import rebuilding
from apps.tenants import audit, history, lifecycle, schemas
from apps.tenants.access import SYSTEM
from apps.tenants.backup_lock import holding_still
from apps.tenants.models import Tenant, User

logger = logging.getLogger(__name__)

_TRIES_AGAINST_TRAFFIC = 5


@dataclass
class Restored:
    slugs: list[str]
    warnings: list[str] = field(default_factory=list)
    not_migrated: dict[str, str] = field(default_factory=dict)


def restore(
    backup: Backup,
    *,
    slug: str | None = None,
    replace: bool = False,
    lost_key: bool = False,
    report: Callable[[str], None],
) -> Restored:
    """Everything that the backup holds, or only the tenant `slug`."""
    parts = refusals.chosen_tenants(backup.manifest, slug)
    for part in (backup.manifest.shared, *parts):
        refusals.check_release(backup, part)
    has_the_key = refusals.has_the_key(backup.manifest, parts)
    if not (has_the_key or lost_key):
        raise refusals.wrong_key()
    only = None if slug is None and backup.manifest.scope == "everything" else parts[0]
    restoration = _Restoration(backup, parts, only, replace, report)

    with explaining("Nothing was restored"), holding_still(report):
        restoration.check()
        restoration.put_in_place()
        with explaining("The backup was restored, but tidying up failed. Run `tenet doctor`. The cause"):
            restored = restoration.tidy_up()
    with explaining("The backup was restored, and a worker will finish its search indexes. The cause"):
        for tenant in Tenant.objects.filter(slug__in=restored.slugs).exclude(slug__in=restored.not_migrated):
            with enter_tenant(tenant):
                rebuilding.rebuild_local_indexes_now()
    if not has_the_key:
        restored.warnings.append("Secrets under the lost key cannot be read. `tenet doctor` lists them.")
    return restored


@dataclass
class _Restoration:
    backup: Backup
    parts: list[TenantPart]
    only: TenantPart | None
    """The tenant that joins this installation. With none, the backup becomes the installation."""
    replace: bool
    report: Callable[[str], None]
    files: list[RestoredFiles] = field(default_factory=list)
    replaced: list[Tenant] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def check(self) -> None:
        history.check_known(schemas.applied_migrations(PUBLIC_SCHEMA))
        schemas.migrate_shared(self.report)
        self._check_room()
        self.report("Checking the backup")
        for part in (self.backup.manifest.shared, *self.parts):
            self.backup.verify(part)

    def put_in_place(self) -> None:
        staging.drop_leftovers()
        try:
            staging.stage_shared(self.backup)
            for number, part in enumerate(self.parts, 1):
                self.report(f"Loading tenant {number} of {len(self.parts)}: {part.slug}")
                staging.stage_tenant(self.backup, part)
                self.files.append(RestoredFiles(self.backup, part))
                self.files[-1].add_missing()
            self._switch_despite_traffic()
        except BaseException:
            with suppress(Error):  # With the database gone, nobody can say whether the switch was made.
                if staging.exists(staging.SHARED):
                    for files in self.files:
                        files.undo()
                    staging.drop_leftovers()
            raise

    def tidy_up(self) -> Restored:
        for files in self.files:
            files.finish()
        failures = {} if self.only else schemas.migrate_everything(self.report).failures
        sync_built_in_prompts()
        restored = Tenant.objects.filter(id__in=[part.id for part in self.parts]).order_by("slug")
        self.warnings += going_back.warnings_for(restored, [*map(_as_set_aside, self.replaced)])
        for tenant in self.replaced:
            _discard(tenant)
        if not User.objects.filter(is_operator=True).exists() and User.objects.exists():
            self.warnings.append("Nobody here is an operator. Add one: `tenet user create EMAIL --operator`.")
        return Restored([part.slug for part in self.parts], self.warnings, failures)

    def _check_room(self) -> None:
        if self.replace:
            return
        if self.only:
            refusals.check_tenant_is_new(self.only)
        else:
            refusals.check_empty()

    def _switch_despite_traffic(self) -> None:
        for tries_left in reversed(range(_TRIES_AGAINST_TRAFFIC)):
            try:
                self._switch()
                break
            except OperationalError as error:
                if not (tries_left and isinstance(error.__cause__, DeadlockDetected)):
                    raise

    @transaction.atomic
    def _switch(self) -> None:
        tables.settle_session()
        if self.only:
            lock_until_commit(f"tenant.{self.only.slug}")
        schemas.lock_schemas()
        self._check_room()  # Again, since others have been at work meanwhile.
        in_the_way = refusals.tenants_in_the_way(self.only) if self.only else Tenant.objects.all()
        self.replaced, revoked = list(in_the_way), going_back.revoked_keys()
        for tenant in self.replaced:
            if staging.exists(tenant.schema_name):
                staging.rename(tenant.schema_name, _as_set_aside(tenant).schema_name)
        if self.only:
            in_the_way.delete()
            self.warnings = merging.add_tenants_rows(self.only)
        else:
            merging.replace_shared_rows()
        restored = Tenant.objects.filter(id=self.only.id) if self.only else Tenant.objects.all()
        expected = {(part.id, part.slug, part.schema_name) for part in self.parts}
        if set(restored.values_list("id", "slug", "schema_name")) != expected:
            raise Damaged("its manifest and its rows name different tenants")
        # Whoever held these leases is working for another database.
        own = {"tenant": self.only.id} if self.only else {}
        Job.objects.filter(**own).exclude(lease=None).update(lease=None, leased_until=None)
        StandingJob.objects.filter(**own).update(holder=None, leased_until=None)
        for part in self.parts:
            self._open(part)
        going_back.revoke_again(revoked)
        schemas.drop_schema(staging.SHARED)

    def _open(self, part: TenantPart) -> None:
        staging.rename(staging.schema_for(part), part.schema_name)
        is_current = part.applied == history.everything()
        Tenant.objects.filter(id=part.id).update(
            schema_version=schemas.schema_version() if is_current else ""
        )
        tenant = Tenant.objects.get(id=part.id)
        if self.only and not is_current:  # It is served from the moment that this commits.
            self.report(f"Migrating {part.slug}")
            _migrate(tenant)
        with enter_tenant(tenant):
            rebuilding.REBUILD.enqueue({})
            if self.only:
                rebuilding.keep_outside_indexes()
            made_at = self.backup.manifest.made_at.isoformat()
            audit.record("tenant.restored", tenant, actor=SYSTEM, slug=part.slug, backup_made_at=made_at)


def _migrate(tenant: Tenant) -> None:
    connection.check_constraints()  # PostgreSQL alters no table that has checks waiting.
    try:
        schemas.migrate_tenant(tenant)
    except Exception as error:  # A migration is any code.
        raise Conflict(
            f"Nothing was restored, as {tenant.slug} was not migrated: {schemas.cause_of(error)}"
        ) from error


def _as_set_aside(tenant: Tenant) -> Tenant:
    return Tenant(id=tenant.id, slug=tenant.slug, schema_name=f"tenet_replaced_{tenant.id.hex}")


@transaction.atomic
def _discard(old: Tenant) -> None:
    """Removes what a replaced tenant had, here and elsewhere, unless its successor has it too."""
    aside = _as_set_aside(old)
    try:
        with transaction.atomic():
            with enter_tenant(aside):
                for step in lifecycle.last_tenant_steps:
                    step()
            for successor in Tenant.objects.filter(id=old.id):
                with enter_tenant(successor):
                    rebuilding.keep_outside_indexes()
    except DatabaseError as error:  # Its being broken may be why it was replaced.
        logger.warning("Outside indexes of the replaced %s may remain: %s", old.slug, schemas.cause_of(error))
    schemas.drop_schema(aside.schema_name)
    if not Tenant.objects.filter(schema_name=old.schema_name).exists():
        lifecycle.DELETE_FOLDER.enqueue({"folder": old.schema_name})
