from apps.sources.models.sync import SyncItem, SyncRun
from apps.sources.sync.sources import add_source
from apps.tenants.access import SYSTEM
from tests.belongings import HOSTILE


def furnish(world):
    """Its credential names a variable that is not set, so a sync of it fails before it connects anywhere."""
    credential = f"env://TENET_SECRET_{world.tenant.slug.upper()}__UNSET"
    source = add_source(
        f"s3://bucket/{HOSTILE}", exclude=[HOSTILE], credential=credential, paused=True, actor=SYSTEM
    )
    run = SyncRun.objects.create(source=source, status="failed", cause=HOSTILE, finished_at=source.created_at)
    SyncItem.objects.create(source=source, run=run, address=HOSTILE, outcome="skipped", reason=HOSTILE)
    return {"source_id": str(source.id)}
