from django.db import connection, transaction
from django.utils import timezone

from apps.common.tenancy import current_tenant
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.sources.documents import put_text
from apps.sources.models import Chunk
from apps.sources.spaces.dense import search_meaning
from apps.sources.spaces.filling import MEND_SPACES
from apps.sources.spaces.registry import active_space, change_space
from apps.tenants.access import SYSTEM

DIMENSION = 256
MODEL, OTHER_MODEL = f"fake/words-{DIMENSION}", "fake/words-300"
PAGES = {
    "Refunds": "Refunds reach your card within five days.",
    "Motor": "Restart a stalled motor by switching its battery off.",
    "Hours": "Our shop opens at nine every morning.",
}


def switch(**choice):
    space = change_space(**choice, actor=SYSTEM)
    drain()
    assert active_space() == space
    return active_space()


def learn_pages():
    documents = {title: put_text(title, title, text) for title, text in PAGES.items()}
    drain()
    return documents


def found(query, scopes=(), limit=10):
    """The titles that a search by meaning gives, with no later stage to put it right."""
    scores = search_meaning([(query, 1.0)], scopes=scopes, limit=limit, vector=None)
    return [Chunk.objects.get(id=chunk).document.title for chunk in scores]


def run_daily_job():
    with transaction.atomic():
        MEND_SPACES.enqueue({})
    drain()


def retry_until_settled():
    """Runs failing jobs without their waits, until each has worked or is a dead letter."""
    while Job.objects.filter(dead_at=None).update(due_at=timezone.now()):
        drain()


def hnsw_indexes():
    with connection.cursor() as cursor:
        query = "SELECT indexname FROM pg_indexes WHERE schemaname = %s AND indexdef ~ 'hnsw'"
        cursor.execute(query, [current_tenant().schema_name])
        return [name for (name,) in cursor.fetchall()]
