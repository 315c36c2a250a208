from decimal import Decimal

import pytest
from django.db import DataError, connection

from apps.budgets.models import Budget
from apps.common.database.compiled import Compiled, Given, insert
from apps.common.database.prepared import run_prepared
from apps.inference.models import Trace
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


def test_each_tenant_gets_a_prepared_statement_of_its_own_and_django_none(acme, neighbour):
    for world in (acme, neighbour):
        with world.enter():
            for _ in range(5):
                BUDGETS.all(period="day")
                list(Budget.objects.filter(period="month"))
    with connection.cursor() as cursor:
        cursor.execute("SELECT statement FROM pg_prepared_statements")
        prepared = [statement for (statement,) in cursor.fetchall()]
    for world in (acme, neighbour):
        assert (
            len([each for each in prepared if world.tenant.schema_name in each and '"period" =' in each]) == 1
        )
    assert not [each for each in prepared if "'month'" in each]


def test_a_failure_is_djangos_and_the_connection_goes_on(in_acme):
    with pytest.raises(DataError):
        run_prepared("SELECT 1 / %s", [0])
    assert run_prepared("SELECT 1 / %s", [1]) == [(1,)]


def test_an_inserted_row_reads_back_as_a_saved_one(in_acme):
    fields = {
        "feature": "chat",
        "usd": Decimal("0.5"),
        "messages": [{"content": "100%s 'é'"}],
        "prompt": None,
    }
    inserted, saved = Trace(**fields), Trace.objects.create(**fields)
    insert(inserted)
    first, second = (Trace.objects.values().get(id=row.id) for row in (inserted, saved))
    assert first == second | {"id": inserted.id, "created_at": inserted.created_at}
    assert Trace.objects.filter(prompt__isnull=True).count() == 2
