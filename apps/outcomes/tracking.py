"""Keeps each outcome in step with its conversation. Callers hold the conversation's lock."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.common.database.compiled import Compiled, Given
from apps.common.telemetry import metrics, names
from apps.conversations.models import Conversation
from apps.jobs.outbox import JobKind, Queue
from apps.outcomes.definitions import QUIET, outcome_for
from apps.outcomes.facts import facts_of
from apps.outcomes.models import Outcome, Status
from apps.tenants.access import Actor, Permission, authorize
from apps.tenants.events import raise_event

_BETWEEN_ROUNDS = timedelta(minutes=10)
_SETTLED_IN_A_ROUND = 200
_OUTCOME = Compiled(lambda: Outcome.objects.filter(conversation=Given("of")))


def visible_outcomes(actor: Actor) -> QuerySet[Outcome]:
    grant = authorize(actor, Permission.READ_CONVERSATIONS)
    return Outcome.objects.filter(grant.covering())


def new_outcome(conversation: Conversation) -> Outcome:
    return Outcome(conversation=conversation, day=conversation.created_at.date(), scopes=conversation.scopes)


def outcome_or_new(conversation: Conversation) -> Outcome:
    """For reading. A conversation with no message yet has no row."""
    return _OUTCOME.first(of=conversation.id) or new_outcome(conversation)


def tracked(conversation: Conversation) -> Outcome:
    outcome = outcome_or_new(conversation)
    if outcome._state.adding:
        outcome.save(force_insert=True)
        SETTLE.enqueue_once(delay=_BETWEEN_ROUNDS)
    elif outcome.scopes != conversation.scopes:
        outcome.scopes = conversation.scopes
        outcome.save(update_fields=["scopes"])
    return outcome


def review(conversation: Conversation) -> None:
    outcome = tracked(conversation)
    status, resolution = outcome_for(facts_of(conversation, outcome))
    if (status, resolution) == (outcome.status, outcome.resolution):
        return
    previous = {"previous": str(outcome.status), "previous_resolution": outcome.resolution or None}
    outcome.status, outcome.resolution = status, resolution
    outcome.save()
    if status == Status.OPEN:
        SETTLE.enqueue_once(delay=_BETWEEN_ROUNDS)
    change = "reopened" if status == Status.OPEN else status.value
    metrics.OUTCOMES.record_on_commit(1, {names.SURFACE: conversation.surface, names.OUTCOME: change})
    how = f" ({resolution})" if resolution else ""
    announce(
        conversation,
        f"outcome.{change}",
        f"was {change.replace('_', ' ')}{how}",
        outcome=status.value,
        resolution=resolution or None,
        **previous,
    )


def announce(conversation: Conversation, name: str, happened: str, /, **data: object) -> None:
    """Events leave the tenant's schema, so they carry ids and never a customer's words."""
    raise_event(
        name,
        f"Conversation {conversation.id.hex[:8]} {happened}.",
        conversation_id=str(conversation.id),
        customer_id=str(conversation.customer_id),
        **data,
    )


def settle_quiet_conversations() -> None:
    """One job serves the whole tenant, and comes round again for as long as any outcome is open."""
    still_open = Outcome.objects.filter(status=Status.OPEN).order_by()
    quiet = still_open.filter(conversation__updated_at__lte=timezone.now() - QUIET)
    due = list(quiet.values_list("pk", flat=True)[:_SETTLED_IN_A_ROUND])
    for conversation_id in due:
        with transaction.atomic():
            for conversation in Conversation.objects.select_for_update(no_key=True).filter(
                id=conversation_id
            ):
                review(conversation)
    with transaction.atomic():
        if still_open.exists():
            SETTLE.enqueue_once(delay=None if len(due) == _SETTLED_IN_A_ROUND else _BETWEEN_ROUNDS)


SETTLE = JobKind("outcomes.settle", Queue.SENDS, settle_quiet_conversations)
