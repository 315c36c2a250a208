"""What staff do about a gap. It is fixed only once a real turn answers each of its wordings."""

from django.db import transaction
from django.db.models import QuerySet

from apps.common.errors import Conflict
from apps.common.lookup import find
from apps.conversations.models import Conversation, Message
from apps.conversations.questions import question_of
from apps.conversations.trials import discard_trials, start_trial, unqueued_turn
from apps.conversations.turn import run_turn
from apps.gaps.models import Gap, Unanswered
from apps.gaps.wordings import wordings_of
from apps.jobs.outbox import JobKind, Queue
from apps.sources.approved import write_answer
from apps.tenants import audit
from apps.tenants.access import SYSTEM, Actor, Permission, authorize

_STAFF_REPLIES = 3


def visible_gaps(actor: Actor) -> QuerySet[Gap]:
    grant = authorize(actor, Permission.READ_CONVERSATIONS)
    return Gap.objects.defer("centre").filter(grant.covering())


def staff_replies(gap: Gap) -> QuerySet[Message]:
    """What staff told these customers lately, which is often most of the answer."""
    replies = Message.objects.filter(
        role=Message.Role.STAFF, conversation__in=gap.questions.values("turn__conversation")
    )
    return replies.select_related("author").order_by("-created_at")[:_STAFF_REPLIES]


@transaction.atomic
def answer_gap(gap: Gap, answer: str, *, question: str | None = None, actor: Actor) -> Gap:
    """Write an approved answer for the gap's scopes, then retry the gap."""
    gap = _locked(gap, actor)
    asked = question_to_answer(gap) if question is None else question
    gap.answer = write_answer(asked, answer, scopes=gap.scopes, actor=actor)
    return _start_retry(gap, "gap.answered", actor)


def question_to_answer(gap: Gap) -> str:
    return next((each.text for each in wordings_of(gap) if not each.is_answered), gap.question)


@transaction.atomic
def retry_gap(gap: Gap, *, actor: Actor) -> Gap:
    gap = _locked(gap, actor)
    if gap.status == Gap.Status.RETRYING:
        raise Conflict("This gap is being retried already.")
    return _start_retry(gap, "gap.retried", actor)


@transaction.atomic
def dismiss_gap(gap: Gap, *, actor: Actor) -> Gap:
    """It goes on collecting its questions, out of sight."""
    gap = _locked(gap, actor)
    gap.questions.filter(retry_is_due=True).update(retry_is_due=False)
    return _mark(gap, Gap.Status.DISMISSED, "gap.dismissed", actor)


def _locked(gap: Gap, actor: Actor) -> Gap:
    authorize(actor, Permission.WRITE_ANSWERS)
    return find(visible_gaps(actor).select_for_update(), gap.id)


def _mark(gap: Gap, status: Gap.Status, action: str, actor: Actor) -> Gap:
    gap.status = status
    gap.save(update_fields=["status", "answer"])
    audit.record(action, gap, label=str(gap.id), actor=actor)
    return gap


def _start_retry(gap: Gap, action: str, actor: Actor) -> Gap:
    gap.questions.filter(pk__in=[each.first.pk for each in wordings_of(gap)]).update(retry_is_due=True)
    _retry_next_later(gap)
    return _mark(gap, Gap.Status.RETRYING, action, actor)


def _retry_next_later(gap: Gap) -> None:
    """One turn to a job, and one job at a time, so that customers' turns go in between."""
    RETRY.enqueue({"gap_id": str(gap.id)}, ordering_key="gaps")


def _retry_next(gap_id: str) -> None:
    due = Unanswered.objects.filter(gap__pk=gap_id, retry_is_due=True)
    unanswered = due.select_related("gap", "turn__conversation", "turn__message").first()
    if unanswered:
        _ask_again(unanswered)
    with transaction.atomic():
        gap = Gap.objects.select_for_update().filter(id=gap_id, status=Gap.Status.RETRYING).first()
        if gap is None:
            return
        # If another answer was written while the turn ran, the turn may not have seen it.
        if unanswered and unanswered.gap and unanswered.gap.answer_id == gap.answer_id:
            due.filter(pk=unanswered.pk).update(retry_is_due=False)
        if due.exists():
            _retry_next_later(gap)
        else:
            is_fixed = all(each.is_answered for each in wordings_of(gap))
            gap.status = Gap.Status.FIXED if is_fixed else Gap.Status.OPEN
            gap.save(update_fields=["status"])


def _ask_again(unanswered: Unanswered) -> None:
    """In the customer's own words, after the same earlier messages."""
    asked, conversation = question_of(unanswered.turn), unanswered.turn.conversation
    with transaction.atomic():
        discard_trials(Conversation.objects.filter(turns__in=[unanswered.retry_id]))
        trial = start_trial("gap", history=asked.history, scopes=conversation.scopes, actor=SYSTEM)
        unanswered.retry = unqueued_turn(trial, " ".join(asked.parts))
        unanswered.save(update_fields=["retry"])
    run_turn(str(unanswered.retry.id))


def _give_up(gap_id: str) -> None:
    Unanswered.objects.filter(gap__pk=gap_id, retry_is_due=True).update(retry_is_due=False, retry=None)
    Gap.objects.filter(id=gap_id, status=Gap.Status.RETRYING).update(status=Gap.Status.OPEN)


RETRY = JobKind("gap.retry", Queue.TURNS, _retry_next, on_dead=_give_up, max_attempts=3)
