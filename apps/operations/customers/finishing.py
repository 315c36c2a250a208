"""The job that finishes an erasure. Each stage is one transaction, so after a crash it goes on from there."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.utils import timezone

from apps.common.tenancy import current_tenant
from apps.conversations.models import Conversation, Customer, Message
from apps.gaps.likeness import likeness_of
from apps.gaps.models import Gap
from apps.gaps.wordings import wordings_of
from apps.inference import archives
from apps.jobs.models import Job
from apps.jobs.outbox import JobKind, Postponed, Queue
from apps.operations.customers import traces
from apps.operations.customers.clues import Clues, ids_in, in_batches
from apps.operations.customers.copies import remove_copies
from apps.operations.customers.published import PublishedQuestions
from apps.operations.customers.removal import locked, remove_answers, remove_conversations
from apps.operations.customers.under_way import work_under_way
from apps.operations.customers.words import OwnWords
from apps.operations.models import Erasure
from apps.sources.models import ApprovedAnswer
from apps.tenants.events import raise_event
from apps.tenants.models import Event
from apps.webhooks.models import Delivery

Stage = Erasure.Stage
_SECONDS_BETWEEN_LOOKS = 1


def promise(clues: Clues, **receipt: Any) -> Erasure:
    """Call it in the transaction that deletes the rows. Retention gives nothing for a receipt."""
    erasure = Erasure.objects.create(stage=Stage.COPIES, clues=clues.model_dump(mode="json"), **receipt)
    _enqueue(erasure)
    return erasure


@transaction.atomic
def resume_unfinished() -> None:
    """A fresh job for each whose own has failed, or was discarded."""
    jobs().filter(lease=None).exclude(error="").delete()
    promised = jobs().values_list(KT("payload__erasure_id"), flat=True)
    for erasure in Erasure.objects.filter(finished_at=None).exclude(id__in=list(promised)).only("id"):
        _enqueue(erasure)


def jobs() -> QuerySet[Job]:
    return Job.objects.filter(tenant=current_tenant().id, queue=FINISH.queue, kind=FINISH.name)


def with_errors(erasures: QuerySet[Erasure]) -> QuerySet[Erasure]:
    """Adds `error`: why its job last failed, or nothing."""
    own = jobs().alias(of=KT("payload__erasure_id")).filter(of=Cast(OuterRef("id"), TextField()))
    return erasures.annotate(error=Subquery(own.exclude(error="").values("error")[:1]))


def _enqueue(erasure: Erasure) -> None:
    FINISH.enqueue({"erasure_id": str(erasure.id)})


def _finish(erasure_id: str) -> None:
    unfinished = Erasure.objects.filter(id=erasure_id, finished_at=None)
    for gaps in unfinished.filter(stage=Stage.COPIES).values_list("clues__gaps", flat=True):
        _recentre(Gap.objects.filter(id__in=gaps))
    while _take_a_stage(unfinished):
        pass


@transaction.atomic
def _take_a_stage(unfinished: QuerySet[Erasure]) -> bool:
    """Says whether this job should take another."""
    if (erasure := unfinished.select_for_update().first()) is None:
        return False
    stage, clues = Stage(erasure.stage), Clues(**erasure.clues)
    erasure.removed = Counter(erasure.removed)
    erasure.stage = _STAGES[stage](erasure, clues)
    erasure.clues = clues.model_dump(mode="json")
    if erasure.stage == Stage.FINISHED:
        _close(erasure, clues)
        return False
    erasure.save()
    if erasure.stage == stage:  # Other work gets a turn between one batch of files and the next.
        _enqueue(erasure)
    return erasure.stage != stage


def _copies(erasure: Erasure, clues: Clues) -> Stage:
    erasure.removed["copies"] += remove_copies(clues)
    return Stage.LOOKING


def _look(erasure: Erasure, clues: Clues) -> Stage:
    """Only now that the deletions are committed: whatever starts later finds nothing to read."""
    erasure.waiting_for = sorted(work_under_way(apart_from=FINISH.name))
    return Stage.WAITING


def _wait(erasure: Erasure, clues: Clues) -> Stage:
    if work_under_way(apart_from=FINISH.name).intersection(erasure.waiting_for):
        raise Postponed(_SECONDS_BETWEEN_LOOKS)
    return Stage.LOOKING if _remove_stragglers(erasure, clues) else Stage.TRACES


def _remove_stragglers(erasure: Erasure, clues: Clues) -> bool:
    """A worker that was reading one of their messages has since stored it, in a new conversation."""
    if not clues.unread:
        return False
    again = locked(Customer.objects.filter(external_id=clues.external_id))
    stored = Message.objects.filter(conversation__customer__in=again, client_id__in=clues.unread)
    ids = locked(Conversation.objects.filter(id__in=stored.values("conversation")))
    remove_conversations(ids, clues)
    return bool(ids)


def _traces(erasure: Erasure, clues: Clues) -> Stage:
    """The table before the archives, so that no trace moves from the one to the other unseen."""
    erasure.removed["traces"] += traces.remove_traces(clues)
    PublishedQuestions(clues, OwnWords(clues.said)).strike_from_tables()
    _remove_dead_letters(clues)
    if erasure.requested_by:  # Under retention, events have a period of their own.
        _remove_events(clues)
        proposed = ApprovedAnswer.objects.filter(conversation_id__in=clues.conversations)
        erasure.removed["approved_answers"] += remove_answers(proposed)  # While they were being erased.
    return Stage.ARCHIVES


def _archives(erasure: Erasure, clues: Clues) -> Stage:
    with archives.archives_held():
        listed = filter(clues.may_be_in, archives.list_archives())
        left = [archive for archive in listed if archive.stem > erasure.last_archive]
        batch = left[: archives.FILES_AT_ONCE]
        erasure.removed["traces"] += traces.remove_archived(batch, clues)
    if batch == left:
        return Stage.FINISHED
    erasure.last_archive = batch[-1].stem
    return Stage.ARCHIVES


def _close(erasure: Erasure, clues: Clues) -> None:
    if not erasure.requested_by:
        erasure.delete()
        return
    traces.empty_caches(clues)
    erasure.clues, erasure.waiting_for, erasure.last_archive = None, [], ""
    erasure.finished_at = timezone.now()
    erasure.save()
    about = {"erasure_id": str(erasure.id), "customer_ids": [*map(str, erasure.customer_ids)]}
    raise_event("customer.erased", "A customer was erased.", **about)


def _remove_dead_letters(clues: Clues) -> None:
    """Their errors may quote a platform. A job that is still to run finds nothing, and ends."""
    dead, ids = Job.objects.filter(tenant=current_tenant().id, dead_at__isnull=False), clues.ids
    for batch in in_batches(dead, "payload"):
        dead.filter(id__in=[job["pk"] for job in batch if ids & ids_in(str(job["payload"]))]).delete()


def _remove_events(clues: Clues) -> None:
    """They hold ratings and outcomes, and a delivery holds whatever the endpoint answered."""

    def about_them(data: str) -> Q:
        named = {"conversation_id": clues.conversations, "run_id": clues.other_ids}
        return Q(*((f"{data}__{key}__in", sorted(ids)) for key, ids in named.items()), _connector=Q.OR)

    Event.objects.filter(about_them("data"), tenant=current_tenant().id).delete()
    Delivery.objects.filter(about_them("payload__data")).delete()


def _recentre(gaps: QuerySet[Gap]) -> None:
    """A gap's centre is the mean of its questions' vectors, the deleted ones' among them."""
    for gap in gaps.defer("centre"):
        if wordings := wordings_of(gap):
            vectors = [likeness_of(each.text).vector for each in wordings]
            centre = np.average(vectors, axis=0, weights=[each.times for each in wordings])
            gaps.filter(id=gap.id).update(centre=centre)


_STAGES: dict[Stage, Callable[[Erasure, Clues], Stage]] = {
    Stage.COPIES: _copies,
    Stage.LOOKING: _look,
    Stage.WAITING: _wait,
    Stage.TRACES: _traces,
    Stage.ARCHIVES: _archives,
}
FINISH = JobKind("erasure.finish", Queue.INDEXING, _finish)
