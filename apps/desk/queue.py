"""The desk's lists. However many handoffs there are, each reads a bounded number."""

from dataclasses import dataclass

from django.db import models
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.db.models.functions import Left
from django.utils.translation import gettext_lazy as _

from apps.conversations.handoffs import unclaimed, visible_handoffs
from apps.conversations.models import Draft, Handoff, Turn
from apps.conversations.search import matching
from apps.tenants.access import Actor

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
    found = visible_handoffs(actor).filter(matching(search, through="conversation__"))
    pending = Draft.objects.filter(handoff=OuterRef("id"), status=Draft.Status.PENDING)
    # Once staff are talking with the customer, the latest message says more than the first.
    to_staff = Turn.objects.filter(handoff=OuterRef("id"), result=Turn.Result.WITH_STAFF).order_by(
        "-created_at"
    )
    latest = Subquery(to_staff.values(words=Left("message__text", 200))[:1])
    rows = _in_view(found, view, actor).select_related("conversation__customer", "assignee")
    shown = list(rows.annotate(has_draft=Exists(pending), latest_words=latest)[: limit + 1])
    return Queue([*shown[:limit]], len(shown) > limit, _counts(found, actor))


def counts(actor: Actor) -> dict[View, str]:
    return _counts(visible_handoffs(actor), actor)


def view_with(handoff: Handoff, actor: Actor) -> View:
    if handoff.status == Handoff.Status.CLOSED:
        return View.CLOSED
    return {actor.user_id: View.MINE, None: View.UNASSIGNED}.get(handoff.assignee_id, View.OPEN)


def bounded_count(handoffs: QuerySet[Handoff]) -> str:
    count = handoffs.order_by().values("id")[: COUNTED_UP_TO + 1].count()
    return f"{COUNTED_UP_TO}+" if count > COUNTED_UP_TO else str(count)


def _counts(handoffs: QuerySet[Handoff], actor: Actor) -> dict[View, str]:
    return {view: bounded_count(_in_view(handoffs, view, actor)) for view in View}


def _in_view(handoffs: QuerySet[Handoff], view: View, actor: Actor) -> QuerySet[Handoff]:
    if view == View.CLOSED:
        return handoffs.filter(status=Handoff.Status.CLOSED).order_by("-closed_at")
    # The longest wait comes first, and those that wait for nothing come last.
    waiting = handoffs.filter(status=Handoff.Status.OPEN).order_by("waiting_since", "created_at")
    if view == View.MINE:
        return waiting.filter(assignee__in=[actor.user_id])
    return waiting.filter(unclaimed()) if view == View.UNASSIGNED else waiting
