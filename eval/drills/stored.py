"""Reads the database after a run."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

import httpx
from django.conf import settings
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from apps.budgets.models import Counter, LedgerEntry, Reservation
from apps.conversations.models import Message
from apps.jobs.models import Job
from apps.sources.chunking import chunk
from apps.sources.models import Document, Embedding
from eval.drills.records import Entry, Indexed, Said, Stored
from eval.drills.waiting import wait_until


def once_at_rest(api: httpx.Client, document_ids: Sequence[str]) -> Stored:
    """Call it inside the tenant."""
    wait_until(lambda: not (Reservation.objects.exists() or _unfinished().filter(dead_at=None)), every=0.5)
    unfinished, conversations = _unfinished().count(), defaultdict(list)
    for message in Message.objects.order_by("position"):
        conversations[message.conversation_id].append(Said(message.role, message.text))
    return Stored(
        conversations=list(conversations.values()),
        ledger=[Entry(entry.tokens, entry.estimated) for entry in LedgerEntry.objects.all()],
        budget_spent=sum(Counter.objects.values_list("tokens", flat=True)),
        reservations=Reservation.objects.count(),
        unfinished_jobs=unfinished,
        documents=[_indexed(api, Document.objects.get(id=each)) for each in document_ids],
    )


def _unfinished() -> QuerySet[Job]:
    """Timers that were set for later are not late."""
    return Job.objects.filter(Q(due_at__lt=Now() + timedelta(seconds=2)) | Q(attempts__gt=0))


def _indexed(api: httpx.Client, document: Document) -> Indexed:
    expected = [piece.text for piece in chunk(document.text, words=settings.TENET_CHUNK_WORDS)]
    search = {"query": expected[-1][:200], "scopes": document.scopes, "mode": "keyword", "rerank": False}
    results = api.post("/search", json=search).raise_for_status().json()["results"]
    return Indexed(
        is_ready=document.status == Document.Status.READY,
        expected_chunks=expected,
        chunks=list(document.chunks.order_by("start").values_list("text", flat=True)),
        vectors=Embedding.objects.filter(chunk__document=document).count(),
        is_found=any(expected[-1] in result["text"] for result in results),
    )
