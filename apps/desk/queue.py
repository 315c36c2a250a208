"""The desk's lists. Without a search, each reads a bounded number of handoffs."""

from dataclasses import dataclass

from django.contrib.postgres.aggregates import ArrayAgg
from django.db import models
from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Left
from django.utils.translation import gettext_lazy as _

from apps.conversations.handoffs import unclaimed, visible_handoffs
from apps.conversations.models import Draft, Handoff, Message, Turn
from apps.conversations.search import matching
from apps.tenants.access import Actor
from apps.tools.approvals import pending_approvals
from apps.tools.models import Approval

PAGE = 50
MAX_SHOWN = 500
COUNTED_UP_TO = 999


class View(models.TextChoices):
    UNASSIGNED = "unassigned", _("Unassigned")
    MINE = "mine", _("Mine")
    OPEN = "open", _("All open")
    CLOSED = "closed", _("Closed")


@dataclass(frozen=True)
class Queue:
    handoffs: list[Handoff]
    has_more: bool
    counts: dict[View, str]


def read_queue(view: View, *, search: str = "", limit: int = PAGE, actor: Actor) -> Queue:
    """With a search, the counts say in which views the matches are."""
    handoffs, views = visible_handoffs(actor), _views(actor)
    # The longest wait comes first, and those that wait for nothing come last.
    order = ["-closed_at"] if view == View.CLOSED else ["waiting_since", "created_at"]
    if search.strip():
        # Matching is the costly part, so one pass gives both the counts and the rows.
        found = handoffs.filter(matching(search, through="conversation__")).aggregate(
            ids=ArrayAgg("id", filter=views[view], order_by=order, default=[]),
            **{each.value: Count("id", filter=test) for each, test in views.items()},
        )
        counts = {each: _in_words(found[each]) for each in views}
        rows = Handoff.objects.filter(id__in=found["ids"][: limit + 1])
    else:
        counts = {each: bounded_count(handoffs.filter(test)) for each, test in views.items()}
        rows = handoffs.filter(views[view])
    shown = list(_for_showing(rows).order_by(*order)[: limit + 1])
    return Queue(shown[:limit], len(shown) > limit, counts)


def view_with(handoff: Handoff, actor: Actor) -> View:
    if handoff.status == Handoff.Status.CLOSED:
        return View.CLOSED
    return {actor.user_id: View.MINE, None: View.UNASSIGNED}.get(handoff.assignee_id, View.OPEN)


def bounded_count(handoffs: QuerySet[Handoff]) -> str:
    return _in_words(handoffs.order_by().values("id")[: COUNTED_UP_TO + 1].count())


def _in_words(count: int) -> str:
    return f"{COUNTED_UP_TO}+" if count > COUNTED_UP_TO else str(count)


def _views(actor: Actor) -> dict[View, Q]:
    is_open = Q(status=Handoff.Status.OPEN)
    return {
        View.UNASSIGNED: is_open & unclaimed(),
        View.MINE: is_open & Q(assignee__in=[actor.user_id]),
        View.OPEN: is_open,
        View.CLOSED: Q(status=Handoff.Status.CLOSED),
    }


def _for_showing(handoffs: QuerySet[Handoff]) -> QuerySet[Handoff]:
    pending = Draft.objects.filter(handoff=OuterRef("id"), status=Draft.Status.PENDING)
    # Once staff are talking with the customer, the latest message says more than the first.
    to_staff = Turn.objects.filter(handoff=OuterRef("id"), result=Turn.Result.WITH_STAFF)
    latest = to_staff.order_by("-created_at").values(words=Left("message__text", 200))[:1]
    replies = Message.objects.filter(conversation=OuterRef("conversation")).exclude(role=Message.Role.USER)
    return handoffs.select_related("conversation__customer", "assignee").annotate(
        has_draft=Exists(pending),
        latest_words=Subquery(latest),
        action_reason=_action_reason(),
        delivery_error=Subquery(replies.order_by("-position").values("delivery_error")[:1]),
    )


def _action_reason() -> Case:
    """Where an action stands now, which may not be why the handoff was opened."""
    waiting = pending_approvals().filter(step__run__conversation=OuterRef("conversation"))
    stopped = Turn.objects.filter(handoff=OuterRef("id"), result=Turn.Result.HANDED_OFF).order_by(
        "-finished_at"
    )
    return Case(
        When(status=Handoff.Status.CLOSED, then=None),
        When(Exists(waiting.filter(kind=Approval.Kind.UNCERTAIN)), then=Value(Handoff.Reason.ACTION.value)),
        When(Exists(waiting.filter(kind=Approval.Kind.STAFF)), then=Value(Handoff.Reason.APPROVAL.value)),
        When(reason=Handoff.Reason.APPROVAL, then=Subquery(stopped.values("reason")[:1])),
        output_field=models.CharField(),
    )
