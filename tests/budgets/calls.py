"""Model calls, as far as a budget can tell."""

from decimal import Decimal
from uuid import uuid4

from django.db.models.functions import Now

from apps.budgets.configuration import set_budget
from apps.budgets.models import Reservation
from apps.budgets.spending import LAPSE, Amount, reconcile, reserve, settle
from apps.budgets.standing import standing_of
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM
from apps.tenants.events import visible_events


def budget_of(limit, unit="tokens", period="day", **terms):
    return set_budget(period, unit, Decimal(limit), **terms, actor=SYSTEM)


def amount(tokens, usd="0"):
    return Amount(tokens, usd and Decimal(usd))


def hold(tokens, usd="0", *, feature="chat", degraded=False):
    return reserve(feature, amount(tokens, usd), seconds=600, degraded=degraded)


def finish(held, tokens, usd="0"):
    settle(held, amount(tokens, usd), trace_id=uuid4(), estimated=False)


def spend(tokens, usd="0", **options):
    finish(hold(tokens, usd, **options), tokens, usd)


def spent_and_held(budget):
    standing = standing_of(budget)
    return standing.spent, standing.held


def alerts():
    events = visible_events(SYSTEM).filter(name__startswith="budget.").order_by("id")
    return [event.data["percent"] for event in events]


def let_holds_lapse():
    Job.objects.filter(kind=LAPSE.name).update(due_at=Now())
    drain(LAPSE.queue)


def assert_all_settled():
    assert not Reservation.objects.exists()
    assert not Job.objects.filter(kind=LAPSE.name).exists()
    assert reconcile() == []
