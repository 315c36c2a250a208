"""Budgets and caps, through REST and the console."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from apps.budgets.caps import set_cap
from apps.budgets.models import Budget
from apps.budgets.spending import OverBudget
from apps.common.errors import Forbidden
from apps.tenants.access import Actor
from apps.tenants.models import AuditEvent, Role
from tests.budgets.calls import budget_of, hold, spend
from tests.world import UserFactory, operator_api, signed_in

CAPS = "/platform/tenants/acme/budgets"


def audited(tenant):
    events = AuditEvent.objects.filter(tenant=tenant, action__regex="^(budget|cap)").order_by("id")
    return [event.action for event in events]


def test_a_budget_is_created_changed_and_deleted(in_acme):
    api = in_acme.api
    spend(30)
    hold(20)
    created = api.post("/budgets", {"period": "day", "tokens": 1e2})
    path = f"/budgets/{created.json()['id']}"
    assert created.status_code == 201
    assert created.json() | {"id": ""} == {
        "id": "",
        "period": "day",
        "tokens": 100,
        "usd": None,
        "feature": None,
        "mode": "reject",
        "platform_cap": False,
        "spent": 30,
        "held": 20,
        "remaining": 50,
        "resets_at": "2030-01-16T00:00:00Z",
    }
    again = api.post("/budgets", {"period": "day", "tokens": 0, "mode": "reject", "feature": None}).json()
    assert (again["id"], again["tokens"], again["remaining"]) == (created.json()["id"], 0, 0)
    changed = api.call("PATCH", path, {"tokens": 70, "mode": "degrade"}).json()
    assert (changed["mode"], changed["remaining"]) == ("degrade", 20)
    assert api.get("/budgets").json() == {"items": [api.get(path).json()], "count": 1}
    assert api.delete(path).status_code == 204
    assert api.get(path).status_code == 404
    assert audited(in_acme.tenant) == ["budget.set", "budget.set", "budget.changed", "budget.deleted"]


@pytest.mark.parametrize("usd", [0.000001, "0.000000000001", 19.99, 10**15, "-0"])
def test_money_comes_back_as_it_was_given(acme, usd):
    assert acme.api.post("/budgets", {"period": "month", "usd": usd}).status_code == 201
    assert acme.api.get("/budgets").json()["items"][0]["usd"] == float(usd)


def test_bad_budgets_are_refused_and_nothing_is_stored(in_acme):
    limits = [-1, True, "many", "NaN", "Infinity", 10**400, "1e999999999", "1e-999999999", 1e-13, [1], None]
    bodies = [{unit: limit} for unit in ("tokens", "usd") for limit in limits]
    bodies += [{"tokens": 1.5}, {"tokens": 1, "usd": 1}, {"tokens": 0, "usd": 0}]
    bodies += [{"tokens": 1, name: "other"} for name in ("period", "feature", "mode")]
    for body in bodies:
        assert in_acme.api.post("/budgets", {"period": "day"} | body).status_code == 422, body
    assert not Budget.objects.exists() and not audited(in_acme.tenant)


def test_a_change_cannot_turn_a_budget_into_another(in_acme):
    budget = budget_of(10)
    budget_of(5, mode="degrade")
    for change, status in (
        ({"usd": 1}, 422),
        ({"period": "month"}, 422),
        ({"feature": "chat"}, 422),
        ({"tokens": 99, "mode": "degrade"}, 409),
    ):
        assert in_acme.api.call("PATCH", f"/budgets/{budget.id}", change).status_code == status
    assert Budget.objects.values_list("limit", "mode").get(id=budget.id) == (10, "reject")


def test_the_same_budget_set_in_parallel_is_one_budget(in_acme):
    def set_it(limit):
        with in_acme.enter():
            budget = budget_of(limit)
        connection.close()
        return budget.id

    with ThreadPoolExecutor(6) as threads:
        ids = set(threads.map(set_it, range(6)))
    assert ids == {Budget.objects.get().id}


def test_the_ledger_is_listed_by_feature_and_day(in_acme, calendar):
    spend(1, "0.000001")
    calendar("2030-01-16")
    spend(2, None, feature="judge")
    for query, listed in {
        "": [(2, None), (1, 0.000001)],
        "feature=chat": [(1, 0.000001)],
        "since=2030-01-16": [(2, None)],
        "until=2030-01-14": [],
    }.items():
        entries = in_acme.api.get(f"/budgets/ledger?{query}").json()["items"]
        assert [(entry["tokens"], entry["usd"]) for entry in entries] == listed


def test_a_tenant_sees_the_platforms_cap_and_cannot_get_past_it(acme):
    operator = operator_api()
    assert operator.post(CAPS, {"period": "day", "tokens": 10, "mode": "degrade"}).status_code == 422
    cap = operator.post(CAPS, {"period": "day", "tokens": 10}).json()
    assert acme.api.get("/budgets").json()["items"] == [cap] and cap["platform_cap"]
    assert acme.api.call("PATCH", f"/budgets/{cap['id']}", {"tokens": 99}).status_code == 403
    assert acme.api.delete(f"/budgets/{cap['id']}").status_code == 403
    own = acme.api.post("/budgets", {"period": "day", "tokens": 99, "platform_cap": True}).json()
    admin = Actor.of(acme.member(Role.ADMIN))
    with acme.enter():
        with pytest.raises(Forbidden):
            set_cap(acme.tenant, "day", "tokens", 99, actor=admin)
        with pytest.raises(OverBudget, match="platform's cap of 10 tokens a day"):
            hold(11, degraded=True)
    assert operator.get(CAPS).json()["items"] == [cap]
    assert operator.delete(f"{CAPS}/{own['id']}").status_code == 404
    assert operator.delete(f"/platform/tenants/neighbour/budgets/{cap['id']}").status_code == 404
    assert operator.delete(f"{CAPS}/{cap['id']}").status_code == 204
    with acme.enter():
        hold(11)
    assert audited(None) == ["cap.set", "cap.removed"]
    assert audited(acme.tenant) == ["cap.set", "budget.set", "cap.removed"]


def test_the_console_manages_budgets_and_warns_those_who_can_act(acme):
    console, budgets = acme.console_as(Role.ADMIN), acme.console_path("budgets/budget/")
    form = {"limit": "0.5", "unit": "tokens", "period": "day", "mode": "reject"}
    assert "whole number" in console.post(f"{budgets}do/create/", form).text
    assert console.post(f"{budgets}do/create/", form | {"unit": "usd"}).status_code == 302
    with acme.enter():
        spend(1, "0.4")
        hold(1, "0.000001")
        row = f"{budgets}{Budget.objects.get().id}/"
    use = "$0.40 spent (80%), $0.000001 held."
    assert use in console.get(budgets).text and use in console.get(acme.console_path()).text
    assert use not in acme.console_as(Role.AGENT).get(acme.console_path()).text
    assert 'value="0.5"' in console.get(f"{row}do/edit/").text
    console.post(f"{row}do/edit/", {"limit": "5", "mode": "degrade"})
    assert "Budgets running out" not in console.get(acme.console_path()).text
    console.post(f"{row}do/delete/")
    assert audited(acme.tenant) == ["budget.set", "budget.changed", "budget.deleted"]


def test_only_the_platform_console_manages_caps(acme):
    operator, page = signed_in(UserFactory(is_operator=True)), f"/admin/tenants/tenant/{acme.tenant.id}/"
    assert "Remove cap" not in operator.get(f"{page}change/").text
    operator.post(f"{page}do/set_cap/", {"limit": "20", "unit": "usd", "period": "month"})
    assert "$20.00 a month" in operator.get(f"{page}change/").text
    assert "$20.00 a month" in operator.get(f"{page}do/remove_cap/").text
    [cap] = acme.api.get("/budgets").json()["items"]
    console, row = acme.console_as(Role.ADMIN), acme.console_path(f"budgets/budget/{cap['id']}/")
    assert "do/edit/" not in console.get(f"{row}change/").text
    assert "Only an operator" in console.post(f"{row}do/delete/").text
    operator.post(f"{page}do/remove_cap/", {"cap_id": cap["id"]})
    assert acme.api.get("/budgets").json()["count"] == 0
