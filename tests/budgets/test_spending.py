"""Invariant 5, one call at a time."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.db.models.functions import Now
from django.test.utils import CaptureQueriesContext

from apps.budgets import ledger, periods
from apps.budgets.configuration import delete_budget
from apps.budgets.models import Alert, Counter, LedgerEntry
from apps.budgets.spending import LAPSE, OverBudget, Unpriced, reconcile, settle
from apps.jobs.daily import schedule_daily_jobs
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM
from tests.budgets.calls import (
    amount,
    assert_all_settled,
    budget_of,
    finish,
    hold,
    let_holds_lapse,
    spend,
    spent_and_held,
)

pytestmark = pytest.mark.usefixtures("in_acme")


def refusal(*estimate, **options):
    with pytest.raises(OverBudget) as raised:
        hold(*estimate, **options)
    return raised.value


def test_a_hold_takes_room_until_it_is_settled_to_the_real_usage():
    budget = budget_of(100)
    held = hold(100, "0.5")
    assert spent_and_held(budget) == (0, 100)
    refusal(1)
    trace_id = uuid4()
    settle(held, amount(30, "0.000001"), trace_id=trace_id, estimated=True)
    assert spent_and_held(budget) == (30, 0)
    entry = LedgerEntry.objects.values_list("feature", "tokens", "usd", "estimated", "trace_id").get()
    assert entry == ("chat", 30, Decimal("0.000001"), True, trace_id)
    assert_all_settled()
    refusal(71)
    hold(70)


def test_a_refusal_names_the_budget_and_when_it_resets():
    budget_of("2.5", "usd", "month", feature="chat")
    spend(1, "2")
    error = refusal(1, "0.51")
    assert (error.status, error.code, error.mode) == (429, "over-budget", "reject")
    assert str(error) == (
        "The budget of $2.50 a month for chat has no room for this request: $0.50 left. "
        "It resets at 2030-02-01 00:00 UTC."
    )
    assert_all_settled()


def test_usage_may_exceed_the_estimate_and_only_the_first_settlement_counts():
    budget = budget_of(100)
    held = hold(10)
    finish(held, 150)
    finish(held, 7)
    assert spent_and_held(budget) == (150, 0)
    assert LedgerEntry.objects.count() == 1
    assert_all_settled()


def test_spend_is_counted_before_a_budget_exists_and_after_it_is_deleted():
    spend(60)
    hold(30)
    delete_budget(budget_of(100), actor=SYSTEM)
    assert spent_and_held(budget_of(100)) == (60, 30)
    refusal(11)


def test_every_budget_that_applies_must_have_room():
    overall, judging = budget_of(100), budget_of(10, feature="judge")
    assert refusal(11, feature="judge").budget_id == judging.id
    spend(95, feature="chat")
    assert refusal(6, feature="judge").budget_id == overall.id
    spend(5, feature="judge")
    assert (spent_and_held(overall), spent_and_held(judging)) == ((100, 0), (5, 0))


def test_a_neighbour_has_its_own_budgets_and_counters(neighbour):
    budget = budget_of(10)
    with neighbour.enter():
        spend(1000)
    assert spent_and_held(budget) == (0, 0)


def test_reject_wins_and_a_degraded_call_is_counted_but_stopped_only_by_reject():
    soft, _ = budget_of(10, period="month", mode="degrade"), budget_of(50)
    assert refusal(20).mode == "degrade"
    assert refusal(60).mode == "reject"
    spend(40, degraded=True)
    assert spent_and_held(soft) == (40, 0)
    assert refusal(20, degraded=True).mode == "reject"


def test_a_limit_of_zero_admits_no_tokens_but_admits_a_free_model():
    budget_of(0, "usd")
    spend(500, "0")
    refusal(1, "0.0000000000001")
    budget_of(0, feature="judge")
    refusal(0, feature="judge")


def test_the_smallest_costs_add_up_exactly():
    budget = budget_of("0.000003", "usd")
    for _ in range(3):
        spend(1, "0.000001")
    assert spent_and_held(budget) == (Decimal("0.000003"), 0)
    refusal(1, "0.000001")


@pytest.mark.parametrize(("mode", "degraded"), [("reject", False), ("degrade", False), ("degrade", True)])
def test_an_unpriced_model_is_an_error_under_a_money_budget(mode, degraded):
    budget_of(100, "usd", feature="chat", mode=mode)
    with pytest.raises(Unpriced, match="Set a price") as raised:
        hold(1, None, degraded=degraded)
    assert raised.value.status == 422
    spend(1, None, feature="judge")
    assert LedgerEntry.objects.get().usd is None
    assert_all_settled()


def test_a_priced_hold_is_not_settled_for_free():
    finish(hold(10, "0.25"), 8, None)
    assert LedgerEntry.objects.values_list("tokens", "usd", "estimated").get() == (8, Decimal("0.25"), True)


def test_absurd_usage_neither_refunds_nor_overflows():
    spend(-5, "-1")
    assert spent_and_held(budget_of(10, feature="chat")) == (0, 0)
    spend(10**40, "1e40", feature="judge")
    refusal(10**40)
    assert_all_settled()


def test_a_call_is_settled_in_the_period_in_which_it_began(calendar):
    daily, monthly = budget_of(100), budget_of(150, period="month")
    calendar("2030-01-30")
    late = hold(100)
    calendar("2030-01-31")
    assert (spent_and_held(daily), spent_and_held(monthly)) == ((0, 0), (0, 100))
    finish(late, 90)
    assert (spent_and_held(daily), spent_and_held(monthly)) == ((0, 0), (90, 0))
    later = hold(60)
    calendar("2030-02-01")
    finish(later, 60)
    assert (spent_and_held(daily), spent_and_held(monthly)) == ((0, 0), (0, 0))
    assert_all_settled()


@pytest.mark.parametrize(
    ("period", "day", "end"),
    [
        ("day", "2028-02-28", "2028-02-29"),
        ("day", "2030-12-31", "2031-01-01"),
        ("month", "2030-01-31", "2030-02-01"),
        ("month", "2030-02-01", "2030-03-01"),
        ("month", "2030-12-31", "2031-01-01"),
    ],
)
def test_a_period_ends_at_midnight_utc(period, day, end):
    assert periods.end_of(period, date.fromisoformat(day)) == datetime.fromisoformat(end).replace(tzinfo=UTC)


def test_a_lapsed_hold_is_settled_at_its_estimate_and_corrected_once():
    budget = budget_of(1, "usd")
    held = hold(100, "0.5")
    assert Job.objects.filter(kind=LAPSE.name, due_at__gt=Now() + timedelta(seconds=500)).exists()
    let_holds_lapse()
    assert spent_and_held(budget) == (Decimal("0.5"), 0)
    assert LedgerEntry.objects.values_list("tokens", "estimated", "trace_id").get() == (100, True, None)
    finish(held, 40, "0.2")
    finish(held, 1, "0.9")
    LAPSE.handler(hold_id=str(held.id))
    assert spent_and_held(budget) == (Decimal("0.2"), 0)
    assert LedgerEntry.objects.values_list("tokens", "estimated").get() == (40, False)
    assert_all_settled()


def test_reserving_inside_a_transaction_is_a_mistake():
    with transaction.atomic(), pytest.raises(RuntimeError, match="durable"):
        hold(1)


@pytest.mark.parametrize(("limits", "to_reserve", "to_settle"), [([], 2, 2), (["day", "month"], 3, 3)])
def test_a_call_takes_few_statements(limits, to_reserve, to_settle):
    for period in limits:
        budget_of(100, period=period)
    with CaptureQueriesContext(connection) as reserving:
        held = hold(1)
    with CaptureQueriesContext(connection) as settling:
        finish(held, 1)
    assert (len(reserving), len(settling)) == (to_reserve + 2, to_settle + 2)  # BEGIN and COMMIT


def test_reconcile_reports_a_difference_either_way():
    spend(10, "0.1")
    spend(20, None, feature="judge")
    LedgerEntry.objects.filter(feature="chat").delete()
    Counter.objects.filter(feature="judge").delete()
    found = [(each.feature, each.tokens, each.usd) for each in reconcile()]
    assert found == [("chat", 10, Decimal("0.1")), ("judge", -20, 0)]


def test_the_daily_job_keeps_thirteen_whole_months(calendar):
    budget_of(1)
    for day in ("2028-11-30", "2028-12-01", "2030-01-15"):
        calendar(day)
        spend(1)
    schedule_daily_jobs()
    Job.objects.filter(kind=ledger.PRUNE.name).update(due_at=Now())
    drain(ledger.PRUNE.queue)
    kept = {date(2028, 12, 1), date(2030, 1, 15)}
    assert {entry.day for entry in LedgerEntry.objects.all()} == kept
    assert {alert.first_day for alert in Alert.objects.all()} == kept
    assert_all_settled()
