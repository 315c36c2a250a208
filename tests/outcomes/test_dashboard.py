import csv
import io
from collections import Counter
from datetime import timedelta
from decimal import Decimal
from uuid import uuid4

import httpx
import pytest
from asgiref.sync import async_to_sync
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.budgets.configuration import set_budget
from apps.budgets.periods import today
from apps.budgets.spending import Amount, reserve, settle
from apps.common.spreadsheets import Spreadsheet, as_csv
from apps.conversations.inbound import CustomerDetails
from apps.outcomes import exports
from apps.outcomes.feedback import give_thumb, rate
from apps.outcomes.figures import figures_for
from apps.outcomes.periods import Period
from apps.outcomes.totals import Totals
from apps.tenants.access import SYSTEM
from apps.tenants.models import AuditEvent, Role
from tests.outcomes.steps import exchange, say, start, wait


@pytest.fixture
def history(in_acme):
    """One conversation for each outcome, and a handed-off one for partners only."""
    confirmed, assumed, abandoned = start(), start(), start()
    exchange(confirmed, ms=2000)
    rate(confirmed, 5, actor=SYSTEM)
    exchange(assumed, verdicts=[False, False, True], ms=20_000)
    give_thumb(exchange(abandoned, ms=2000), False, actor=SYSTEM)
    wait(hours=24)
    exchange(start(), result="clarified", verdicts=[], ms=2000)
    partner = start(scopes=["partners"])
    exchange(partner, verdicts=[False], ms=47_000)
    say(partner, "I want to talk to a person")
    rate(partner, 2, actor=SYSTEM)
    set_budget("month", "usd", 10, actor=SYSTEM)
    for feature, usd in (("answer", "0.40"), ("judge", "0.10"), ("chat", "2")):
        used = Amount(100, Decimal(usd))
        settle(reserve(feature, used, seconds=60), used, trace_id=uuid4(), estimated=False)
    return in_acme


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_the_figures(history):
    figures = history.api.get("/dashboard").json()
    assert figures["total"] | {"latency_median_ms": None} == {
        **{"conversations": 5, "open": 1, "handed_off": 1, "abandoned": 1, "qualified": 0, "disqualified": 0},
        **{"resolved_confirmed": 1, "resolved_assumed": 1, "resolution_rate": 0.4},
        **{"turns": 6, "latency_median_ms": None, "latency_p95_ms": 47_000, "drafts": 6, "drafts_stopped": 3},
        **{"thumbs_up": 0, "thumbs_down": 1, "ratings": 2, "average_rating": 3.5, "satisfaction": 0.5},
        **{"tokens": 300, "usd": 2.5, "answering_usd": 0.5, "usd_per_resolution": 0.25, "unpriced_calls": 0},
    }
    assert figures["handoff_reasons"] == {"requested": 1}
    assert figures["ratings"] == {"1": 0, "2": 1, "3": 0, "4": 0, "5": 1}
    assert len(figures["days"]) == 30 and figures["days"][-1] == figures["total"] | {"day": str(today())}
    assert figures["budgets"] == history.api.get("/budgets").json()["items"]

    before = history.api.get(f"/dashboard?until={today() - timedelta(days=1)}").json()
    assert not any(before["total"].values()) and not before["handoff_reasons"]

    last = rows_of(history.api.get("/dashboard/figures.csv").getvalue())[-1]
    assert {name: float(last[name]) for name in figures["total"]} == figures["total"]
    assert last["handoffs_requested"] == "1"


def test_percentiles_are_of_all_turns_not_of_the_days():
    days = [Totals(today(), turns_by_ms=Counter(turns)) for turns in ({100: 94}, {5100: 5, 2000: 1})]
    assert [Totals.of(days).latency_ms(percentile) for percentile in (50, 95, 96)] == [100, 2000, 5100]
    assert Totals(today()).latency_ms(50) is None


def test_scopes_are_obeyed_and_spend_is_for_admins(history):
    for scopes, seen in (([], (4, 2, 1, {})), (["partners"], (5, 3, 2, {"requested": 1}))):
        api = history.api_as(Role.AGENT, scopes)
        figures = api.get("/dashboard").json()
        total = figures["total"]
        assert (
            total["conversations"],
            total["drafts_stopped"],
            total["ratings"],
            figures["handoff_reasons"],
        ) == seen
        assert [figures["budgets"], total["usd"], total["usd_per_resolution"], total["tokens"]] == [None] * 4
        assert "usd" not in api.get("/dashboard/figures.csv").getvalue().decode()
        assert len(rows_of(api.get("/dashboard/conversations.csv").getvalue())) == seen[0]
    page = history.console_path("dashboard/")
    assert "$0.25" in history.console_as(Role.ADMIN).get(page).text
    shown = history.console_as(Role.VIEWER).get(page).text
    assert not [hidden for hidden in ("$0.25", "$2.50", "Budgets", "Asked for a person") if hidden in shown]


def test_a_bad_period_is_named(acme):
    console = acme.console_as(Role.VIEWER)
    for query, cause in [
        ("since=2026-02-02&until=2026-02-01", "ends before it begins"),
        ("since=2020-01-01", "at most 366 days"),
        ("until=0001-01-01", "years 2000 to 2999"),
        ("since=soon", "valid date"),
    ]:
        refused = acme.api.get(f"/dashboard?{query}")
        assert refused.status_code == 422 and cause in refused.text
        assert cause in console.get(acme.console_path(f"dashboard/?{query}")).text
        assert console.get(acme.console_path(f"dashboard/figures.csv?{query}")).status_code == 400


def test_query_counts_do_not_grow(history, django_assert_num_queries):
    for days in (1, 366):
        with django_assert_num_queries(8):
            figures_for(Period.of(days=days), actor=SYSTEM)
    console, paths = history.console_as(Role.ADMIN), ("dashboard/?days=365", "outcomes/outcome/")

    def queries(path):
        with CaptureQueriesContext(connection) as captured:
            assert console.get(history.console_path(path)).status_code == 200
        return len(captured)

    before = [*map(queries, paths)]
    for _ in range(3):
        exchange(start())
    assert [*map(queries, paths)] == before


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t1", "\r1", " =1", "\ufeff=1", "＝1"])
def test_a_cell_is_never_a_formula(text):
    assert as_csv([[text, -1, 'a "b"; =c', None]]).decode() == f'"\'{text}",-1,"a ""b""; =c",""\r\n'


def test_conversations_are_exported_whole_through_a_real_server(in_acme, web, monkeypatch):
    monkeypatch.setattr(exports, "BATCH", 2)
    conversations = [start(customer=CustomerDetails(name="@Zoë 日本")) for _ in range(5)]
    for conversation in conversations:
        exchange(conversation, "=HYPERLINK(1)")
        rate(conversation, 4, '-1,\n"two"', actor=SYSTEM)
    response = httpx.get(
        f"{web}/api/v1/dashboard/conversations.csv", headers={"Authorization": f"Bearer {in_acme.api.key}"}
    )
    assert response.headers["Transfer-Encoding"] == "chunked"
    assert response.headers["Content-Disposition"].startswith('attachment; filename="acme-conversations-')
    rows = rows_of(response.content)
    assert [row["conversation_id"] for row in rows] == sorted(str(each.id) for each in conversations)
    assert {(row["subject"], row["customer_name"], row["comment"], row["resolution"]) for row in rows} == {
        ("'=HYPERLINK(1)", "'@Zoë 日本", '\'-1,\n"two"', "confirmed")
    }
    assert AuditEvent.objects.filter(action="conversations.exported").count() == 1


def test_a_batch_is_sent_before_the_next_is_read():
    batches = iter([[[1]], [[2]], [[3]]])

    async def first_two():
        parts = aiter(Spreadsheet("a.csv", ["n"], batches))
        return [await anext(parts), await anext(parts)]

    assert async_to_sync(first_two)() == [b'\xef\xbb\xbf"n"\r\n', b"1\r\n"]
    assert list(batches) == [[[2]], [[3]]]
