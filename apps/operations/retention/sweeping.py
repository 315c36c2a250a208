"""The daily jobs for conversations, events and the audit log. Each takes a batch, and promises the next."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, Max, Min, OuterRef, QuerySet

from apps.common.tenancy import current_tenant
from apps.conversations.models import Conversation, Customer, Handoff, Turn
from apps.gaps.models import Unanswered
from apps.jobs.outbox import JobKind, Queue
from apps.operations.customers import finishing
from apps.operations.customers.clues import Clues
from apps.operations.customers.removal import locked, remove_answers, remove_conversations
from apps.policies.periods import Kept, cutoff, delete_expired
from apps.sources.models import ApprovedAnswer
from apps.tenants.models import AuditEvent, Event
from apps.tools.models import Run

CONVERSATIONS_AT_ONCE = 200
_LATEST_TRACE = timedelta(days=7)
"""How long after a conversation's last message a job may still have called a model for it."""


def expired_conversations() -> QuerySet[Conversation]:
    """Not one in which somebody still waits: for staff, for the agent or for an action."""
    if (before := cutoff(Kept.CONVERSATIONS)) is None:
        return Conversation.objects.none()
    waiting = (
        Handoff.objects.filter(status=Handoff.Status.OPEN),
        Turn.objects.filter(result=""),
        Run.objects.filter(finished_at=None),
    )
    at_rest = (~Exists(rows.filter(conversation=OuterRef("id"))) for rows in waiting)
    return Conversation.objects.filter(*at_rest, is_trial=False, updated_at__lt=before)


@transaction.atomic
def _sweep_conversations() -> None:
    expired = expired_conversations()
    batch = dict(expired.order_by("updated_at").values_list("id", "customer")[:CONVERSATIONS_AT_ONCE])
    locked(Customer.objects.filter(id__in=batch.values()))
    held = locked(Conversation.objects.filter(id__in=batch))
    # Asked again under the locks, since a customer may have come back meanwhile.
    if ids := list(expired.filter(id__in=held).values_list("id", flat=True)):
        clues = _clues_for(Conversation.objects.filter(id__in=ids))
        unreviewed = ApprovedAnswer.objects.filter(status=ApprovedAnswer.Status.DRAFT)
        remove_answers(unreviewed.filter(conversation_id__in=ids))
        remove_conversations(ids, clues)
        finishing.promise(clues)
    if len(batch) == CONVERSATIONS_AT_ONCE:
        CONVERSATIONS.enqueue({})


def _clues_for(conversations: QuerySet[Conversation]) -> Clues:
    """With the times of their traces, so that a batch opens only the archives of those days."""
    span = conversations.aggregate(first=Min("created_at"), last=Max("updated_at"))
    later = (
        Unanswered.objects.filter(turn__conversation__in=conversations).aggregate(
            at=Max("retry__created_at")
        ),
        Run.objects.filter(conversation__in=conversations).aggregate(at=Max("finished_at")),
    )
    last = max(filter(None, [span["last"], *(each["at"] for each in later)]))
    return Clues(period=(span["first"], last + _LATEST_TRACE))


def _sweep_events() -> None:
    events = Event.objects.filter(tenant=current_tenant().id)
    delete_expired(events, Kept.EVENTS, by="created_at", again=EVENTS)


def _sweep_audit_log() -> None:
    events = AuditEvent.objects.filter(tenant=current_tenant().id)
    delete_expired(events, Kept.AUDIT_LOG, by="created_at", again=AUDIT_LOG)


CONVERSATIONS = JobKind("conversations.expire", Queue.INDEXING, _sweep_conversations)
EVENTS = JobKind("events.expire", Queue.INDEXING, _sweep_events)
AUDIT_LOG = JobKind("audit.expire", Queue.INDEXING, _sweep_audit_log)
JOBS = (
    CONVERSATIONS,
    EVENTS,
    AUDIT_LOG,
    JobKind("erasure.resume", Queue.INDEXING, finishing.resume_unfinished),
)
