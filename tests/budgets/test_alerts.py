import pytest

from apps.budgets.alerts import budgets_needing_attention
from apps.budgets.spending import OverBudget
from tests.budgets.calls import alerts, budget_of, hold, let_holds_lapse, spend

pytestmark = pytest.mark.usefixtures("in_acme")


def test_each_alert_is_raised_once_for_a_limit_and_a_period(calendar):
    budget_of(100)
    for tokens, raised in ((79, []), (1, [80]), (19, [80]), (1, [80, 100])):
        spend(tokens)
        assert alerts() == raised
    with pytest.raises(OverBudget):
        hold(1)
    budget_of(200)
    assert budgets_needing_attention() == []
    budget_of(100)
    assert alerts() == [80, 100]
    budget_of(125)
    assert alerts() == [80, 100, 80]
    calendar("2030-01-16")
    assert budgets_needing_attention() == []
    spend(125)
    assert alerts() == [80, 100, 80, 80, 100]


@pytest.mark.parametrize("mode", ["reject", "degrade"])
def test_the_alert_for_a_refusal_survives_it(mode):
    budget = budget_of(100, mode=mode)
    spend(50)
    for _ in range(2):
        with pytest.raises(OverBudget):
            hold(51)
    assert alerts() == [100]
    assert [standing.budget for standing in budgets_needing_attention()] == [budget]


def test_room_taken_by_passing_holds_raises_nothing_until_they_are_spent():
    budget_of(100)
    hold(90)
    with pytest.raises(OverBudget):
        hold(20)
    assert alerts() == budgets_needing_attention() == []
    let_holds_lapse()
    assert alerts() == [80]


def test_a_budget_that_is_spent_when_it_is_created_says_so(in_acme):
    spend(1, "4.5")
    budget = budget_of(5, "usd", "month")
    [event] = in_acme.api.get("/events?name=budget.warning").json()["items"]
    assert event["summary"] == "The budget of $5.00 a month has reached 80%, with $4.50 spent."
    assert event["data"] == {
        "budget_id": str(budget.id),
        "percent": 80,
        "unit": "usd",
        "limit": 5,
        "spent": 4.5,
        "resets_at": "2030-02-01T00:00:00+00:00",
    }
