"""Deletes conversations with all that hangs on them, for erasure and for retention.

Call these in a transaction, with the customers and then their conversations locked. Every other writer takes
the conversation's lock or has a foreign key to it, so it either comes first or finds nothing.
"""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Count, Max, QuerySet

from apps.common.tenancy import current_tenant
from apps.conversations.models import Conversation, Customer, Handoff, Message, Turn
from apps.conversations.trials import discard_trials
from apps.desk.live import show_change
from apps.gaps.models import Gap, Unanswered
from apps.gaps.wordings import wordings_of
from apps.helpdesks.forgetting import forget_tickets_of
from apps.operations.customers.clues import Clues, ids_of
from apps.outcomes.keeping import keep_figures_of
from apps.sources.models import ApprovedAnswer
from apps.sources.revisions import remove
from apps.surfaces.models import Send
from apps.tenants.models import AuditEvent
from apps.tools.models import Approval, Run, Step


def locked(rows: QuerySet[Customer] | QuerySet[Conversation] | QuerySet[Run]) -> list[UUID]:
    return list(rows.order_by("id").select_for_update(of=["self"]).values_list("id", flat=True))


def remove_conversations(ids: Collection[UUID], clues: Clues) -> None:
    """A customer goes with their last one. `clues` gains what leads to the rest, such as traces."""
    conversations = Conversation.objects.filter(id__in=ids)
    customers = list(conversations.values_list("customer", flat=True))
    remove_runs(Run.objects.filter(conversation__in=ids), clues)
    questions = Unanswered.objects.filter(turn__conversation__in=ids).select_for_update(of=["self"])
    asked = list(questions.values_list("gap", "retry"))
    gaps = list(Gap.objects.filter(id__in=[gap for gap, _ in asked]).order_by("id").select_for_update())
    remove_trials(Conversation.objects.filter(turns__in=[retry for _, retry in asked]), clues)
    keep_figures_of(ids)
    forget_tickets_of(ids)
    for conversation in conversations.filter(handoffs__status=Handoff.Status.OPEN):
        show_change(conversation)
    note_conversations(ids, clues)
    conversations.delete()
    Customer.objects.filter(id__in=customers, conversations=None).delete()
    clues.gaps |= {str(gap.id) for gap in gaps if _mend(gap)}


def remove_trials(trials: QuerySet[Conversation], clues: Clues) -> int:
    ids = locked(trials.filter(is_trial=True))
    remove_runs(Run.objects.filter(conversation__in=ids), clues)
    note_conversations(ids, clues)
    discard_trials(Conversation.objects.filter(id__in=ids))
    return len(ids)


def remove_runs(runs: QuerySet[Run], clues: Clues) -> None:
    ids = locked(runs)
    steps = Step.objects.filter(run__in=ids)
    clues.traces |= ids_of(steps, "trace_id")
    clues.other_ids |= {*map(str, ids)} | ids_of(steps) | ids_of(Approval.objects.filter(step__in=steps))
    Run.objects.filter(id__in=ids).delete()


def remove_answers(answers: QuerySet[ApprovedAnswer]) -> int:
    doomed = list(answers.select_related("document").select_for_update())
    for answer in doomed:
        unname(answer)
        remove(answer.document)
    return len(doomed)


def unname(answer: ApprovedAnswer) -> None:
    """The audit log names a document by its title, which for an approved answer is the question."""
    about = AuditEvent.objects.filter(tenant=current_tenant().id, target_id=str(answer.document_id))
    about.update(target=str(answer.id))


def note_conversations(ids: Collection[UUID], clues: Clues) -> None:
    clues.conversations |= {*map(str, ids)}
    clues.turns |= ids_of(Turn.objects.filter(conversation__in=ids))
    for model in (Message, Send):
        clues.other_ids |= ids_of(model.objects.filter(conversation__in=ids))


def _mend(gap: Gap) -> bool:
    """Its heading may be in the deleted words. Says whether other customers' questions are left in it."""
    left = gap.questions.aggregate(
        volume=Count("turn__conversation", distinct=True), last_asked_at=Max("turn__created_at")
    )
    if not left["volume"]:
        gap.delete()
        return False
    Gap.objects.filter(id=gap.id).update(question=wordings_of(gap, at_most=1)[0].text, **left)
    return True
