from decimal import Decimal

from apps.budgets.models import Budget
from apps.common.database.compiled import Compiled, Given
from apps.tenants.models import ApiKey

BUDGETS = Compiled(lambda: Budget.objects.filter(period=Given("period")))


def test_it_reads_afresh_in_each_tenant_what_the_orm_reads(acme, neighbour):
    with acme.enter():
        assert BUDGETS.first(period="day") is None
    acme.api.post("/budgets", {"period": "day", "usd": 1.5, "mode": "reject"})
    with acme.enter():
        [budget] = BUDGETS.all(period="day")
        assert vars(budget) | {"_state": 0} == vars(Budget.objects.get()) | {"_state": 0}
        assert budget.limit == Decimal("1.5")
        assert BUDGETS.all(period="day' OR ''='") == []
    with neighbour.enter():
        assert BUDGETS.all(period="day") == []


def test_related_rows_come_along_or_are_none(acme, django_assert_num_queries):
    ApiKey.objects.create(name="a", digest="a", tenant=acme.tenant)
    ApiKey.objects.create(name="b", digest="b")
    keys = Compiled(lambda: ApiKey.objects.select_related("tenant").filter(digest=Given("digest")))
    with django_assert_num_queries(2):
        assert [keys.first(digest=digest).tenant for digest in "ab"] == [acme.tenant, None]
