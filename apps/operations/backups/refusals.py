"""Why a backup cannot be restored here. Each is found out before anything is changed."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from apps.common.cipher import keyring
from apps.common.errors import Conflict, InvalidInput, NotFound
from apps.inference.models import Provider
from apps.operations.backups import tables
from apps.operations.backups.archive import Backup, Damaged, too_new
from apps.operations.backups.manifest import Manifest, Part, TenantPart
from apps.operations.backups.shared_rows import SESSIONS
from apps.prompts.models import PromptVersion
from apps.secrets.models import StoredSecret
from apps.tenants import history
from apps.tenants.models import ApiKey, Tenant, User


def chosen_tenants(manifest: Manifest, slug: str | None) -> list[TenantPart]:
    if manifest.scope == "tenant" and len(manifest.tenants) != 1:
        raise Damaged("its manifest should name exactly one tenant")
    chosen = [part for part in manifest.tenants if slug in (None, part.slug)]
    if slug is not None and not chosen:
        held = ", ".join(part.slug for part in manifest.tenants) or "none"
        raise NotFound(f"The backup has no tenant {slug!r}. It has: {held}.")
    return chosen


def check_release(backup: Backup, part: Part) -> None:
    if unknown := part.applied - history.everything():
        raise too_new(backup.manifest, f"has the migration {'.'.join(min(unknown))}")
    needed = {parent.key for key in part.applied for parent in history.graph().node_map[key].parents}
    if not part.applied or not needed <= part.applied:
        raise Damaged(f"its manifest lacks migrations of {part.folder}/")
    is_tenant = isinstance(part, TenantPart)
    expected = {name: set(s.columns) for name, s in tables.shapes(part.applied, shared=not is_tenant).items()}
    required = set(expected) - {SESSIONS} if is_tenant or backup.manifest.scope == "everything" else set()
    for name in sorted({*part.tables, *required}):
        if name not in part.tables or set(part.tables[name].columns) != expected.get(name):
            raise Damaged(f"the table {name} in {part.folder}/ is not as its migrations define it")


def has_the_key(manifest: Manifest, tenants: Sequence[TenantPart]) -> bool:
    used = {key_id for part in (manifest.shared, *tenants) for key_id in part.key_ids}
    return all(map(keyring().has, used or {manifest.key_id}))


def wrong_key() -> InvalidInput:
    return InvalidInput(
        "The backup was made with another TENET_SECRET_KEY. Set TENET_SECRET_KEY to that key, which is in "
        "the file secret-key of the old home unless you chose it, or add it to TENET_OLD_SECRET_KEYS. If it "
        "is lost, add --lost-key, and enter the secrets again afterwards."
    )


def tenants_in_the_way(part: TenantPart) -> QuerySet[Tenant]:
    return Tenant.objects.filter(Q(id=part.id) | Q(slug=part.slug) | Q(schema_name=part.schema_name))


def check_tenant_is_new(part: TenantPart) -> None:
    if tenant := tenants_in_the_way(part).first():
        raise Conflict(
            f"There is already a tenant {tenant.slug!r}. Add --replace to put the backup in its place: "
            "whatever it holds now is then lost."
        )


def check_empty() -> None:
    counts = {
        "tenants": Tenant.objects.count(),
        "users": User.objects.count(),
        "API keys": ApiKey.objects.count(),
        "providers": Provider.objects.count(),
        "secrets": StoredSecret.objects.count(),
        "prompt versions": PromptVersion.objects.filter(shipped=False).count(),
    }
    if held := ", ".join(f"{name}: {count:,}" for name, count in counts.items() if count):
        raise Conflict(
            f"This installation is not empty ({held}). Restore into a new TENET_HOME or database, take one "
            "tenant with --tenant, or add --replace to lose everything that is here."
        )
