"""Notes for chunks and summaries for documents, once those are searchable without them.

A tenant has one such job at a time, which makes one model call and queues the next. So a spent budget
or a provider that is down holds up one job, however many documents wait.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet

from apps.budgets.features import Feature
from apps.budgets.spending import OverBudget
from apps.common.errors import InvalidInput
from apps.inference.contract import Failure, ProviderError
from apps.inference.gateway import UnusableReply
from apps.inference.models import Route
from apps.inference.routes import PROMPT_PREFIX, route_for
from apps.jobs.models import Job
from apps.jobs.outbox import JobKind, Queue
from apps.sources import prompts
from apps.sources.chunks import set_notes
from apps.sources.enrichment import calls
from apps.sources.models import Document

BUDGET_RETRY = timedelta(minutes=15)

_PROMPTS = {Feature.CONTEXT: prompts.CONTEXT.name, Feature.SUMMARY: prompts.SUMMARY.name}
_TOPICS_OFFERED = 30


def request_enrichment() -> None:
    if any(map(_is_routed, _PROMPTS)):
        ENRICH.enqueue_once()


def route_was_set(route: Route) -> None:
    """Every document gets what it lacks, and work that was waiting on the old route starts now."""
    if route.feature in [*_PROMPTS, *(PROMPT_PREFIX + name for name in _PROMPTS.values())]:
        Document.objects.filter(enriched=True).update(enriched=False)
        Job.objects.filter(ordering_key=ENRICH.own_key, lease=None).delete()
        request_enrichment()


def enrich_next() -> None:
    document = _waiting().order_by("created_at").first() if any(map(_is_routed, _PROMPTS)) else None
    if document is None:
        return
    delay = None
    try:
        _take_step(document)
    except OverBudget as error:
        _current(document).update(enrichment_error=str(error))
        delay = BUDGET_RETRY
    except (UnusableReply, InvalidInput, ProviderError) as error:
        if isinstance(error, ProviderError) and error.failure is not Failure.REJECTED:
            raise  # Not this document's fault, so the job backs off and ends as a dead letter.
        _current(document).update(enriched=True, enrichment_error=str(error))
    with transaction.atomic():
        ENRICH.enqueue_once(delay=delay)


@transaction.atomic
def catch_up() -> None:
    Document.objects.exclude(enrichment_error="").update(enriched=False)
    request_enrichment()


def _take_step(document: Document) -> None:
    bare = document.chunks.filter(note="").order_by("start")
    if _is_routed(Feature.CONTEXT) and (waiting := list(bare[: calls.CHUNKS_PER_CALL + 1])):
        notes = calls.write_notes(document, waiting)
        with _lock(document) as is_current:
            if is_current:
                set_notes(document, notes)
    elif _is_routed(Feature.SUMMARY) and not document.summary:
        summary, topics = calls.summarise(document, _topics_in_use())
        _current(document).update(summary=summary, topics=topics, enriched=True, enrichment_error="")
    else:
        _current(document).update(enriched=True, enrichment_error="")


def _topics_in_use() -> list[str]:
    """Only public documents', since a label can give away what a private one is about."""
    labelled = Document.objects.filter(scopes=[]).exclude(topics=[]).values_list("topics", flat=True)
    counts = Counter(topic for topics in labelled[:500] for topic in topics)
    return [topic for topic, _ in counts.most_common(_TOPICS_OFFERED)]


def _is_routed(feature: Feature) -> bool:
    return route_for(feature, _PROMPTS[feature]) is not None


def _waiting() -> QuerySet[Document]:
    """An approved answer is its own summary, and an archive only lists its files."""
    ready = Document.objects.filter(status=Document.Status.READY, enabled=True, enriched=False)
    return ready.filter(approved_answer=None, members=None)


def _current(document: Document) -> QuerySet[Document]:
    return Document.objects.filter(id=document.id, revision=document.revision)


@contextmanager
def _lock(document: Document) -> Iterator[bool]:
    with transaction.atomic():
        yield bool(_current(document).select_for_update().values("id"))


ENRICH = JobKind("documents.enrich", Queue.INDEXING, enrich_next)
CATCH_UP = JobKind("documents.enrich_daily", Queue.INDEXING, catch_up)
