from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.budgets.models import Counter
from apps.budgets.periods import today
from apps.console import usage
from apps.conversations.inbound import post_message, start_conversation
from apps.conversations.models import Conversation
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.surfaces.models import Surface
from apps.tenants.access import SYSTEM
from apps.tenants.models import Role, Tenant
from tests.belongings import SECRET_WORD, furnish
from tests.world import UserFactory, operator_api, signed_in


@pytest.fixture
def operator(database):
    return signed_in(UserFactory(is_operator=True))


def queries_for(browser, path):
    with CaptureQueriesContext(connection) as captured:
        assert browser.get(path).status_code == 200
    return len([query for query in captured if not query["sql"].startswith("SET ")])


def test_the_checklist_ticks_itself(acme, neighbour):
    def ticked():
        return [step for step, done in acme.api.get("/checklist").json().items() if done]

    admin = acme.console_as(Role.ADMIN)
    neighbour.learn()
    assert ticked() == [] and "0 of 3 done" in admin.get(acme.console_path()).text
    assert "Get started" not in acme.console_as(Role.AGENT).get(acme.console_path()).text
    acme.learn()
    assert ticked() == ["has_knowledge"]
    with acme.enter():
        conversation = start_conversation("api", actor=SYSTEM)
        Conversation.objects.update(is_trial=True)
        assert ticked() == ["has_knowledge"]
        post_message(conversation, "Hello", actor=SYSTEM)
        assert ticked() == ["has_knowledge", "has_been_tried"]
        Surface.objects.update(embedded_at=timezone.now())
    page = admin.get(acme.console_path()).text
    assert len(ticked()) == 3 and "Get started" not in page and "widget.js" in page


def test_the_operator_sees_each_tenants_month_and_none_of_its_content(acme, neighbour, operator):
    acme.learn(title=SECRET_WORD)
    with acme.enter():
        Counter.objects.create(day=today(), feature="chat", tokens=1200, usd="1.5")
        Counter.objects.create(day=today(), feature="answer", tokens=300, usd="0.25")
        Counter.objects.create(day=today() - timedelta(days=32), feature="chat", tokens=9, usd=9)
        old, trial, _ = (start_conversation("api", actor=SYSTEM) for _ in range(3))
        Conversation.objects.filter(id=old.id).update(updated_at=timezone.now() - timedelta(days=32))
        Conversation.objects.filter(id=trial.id).update(is_trial=True)
    rows = operator_api().get("/platform/usage").json()["items"]
    figures = [
        [row[name] for name in ("slug", "documents", "conversations", "tokens", "usd")] for row in rows
    ]
    assert figures == [["acme", 1, 1, 1500, 1.75], ["neighbour", 0, 0, 0, 0]]

    furnish(neighbour)
    for path in ("/admin/", "/admin/console/tenantusage/"):
        page = operator.get(path).text
        assert "$1.75" in page and SECRET_WORD not in page
    assert "Health" not in signed_in(UserFactory()).get("/admin/").text


def test_health_counts_what_waits_and_what_was_given_up(acme):
    now = timezone.now()
    job = {"tenant": acme.tenant, "kind": "turn.run", "queue": "turns", "error": SECRET_WORD}
    Job.objects.all().delete()
    for fields in (
        {"due_at": now - timedelta(hours=1)},
        {"due_at": now + timedelta(days=1)},
        {"dead_at": now},
    ):
        Job.objects.create(**job, **fields)
    health = operator_api().get("/platform/health").json()
    turns, sends, _ = health["queues"]
    assert (turns["waiting"], turns["has_worker"], sends["waiting"]) == (1, False, 0)
    assert turns["lag_seconds"] >= 3600 and health["dead_letters"] == [{"tenant": "acme", "count": 1}]


def test_the_operators_overview_does_the_same_work_however_many_tenants_there_are(operator):
    def add_tenants(numbers):
        """Each has a schema that shows Acme's tables, which is far quicker than migrating one."""
        acme = Tenant.objects.get(slug="acme").schema_name
        tables = [
            "budgets_counter",
            "conversations_conversation",
            "sources_document",
            "sources_approvedanswer",
        ]
        with connection.cursor() as cursor:
            for number in numbers:
                Tenant.objects.create(slug=f"t{number}", name=str(number), schema_name=f"t_{number}")
                views = " ".join(f"CREATE VIEW {table} AS SELECT * FROM {acme}.{table}" for table in tables)
                cursor.execute(f"CREATE SCHEMA t_{number} {views}")

    try:
        add_tenants(range(15))
        assert "being brought up to date" in operator.get("/admin/").text
        with_few = queries_for(operator, "/admin/")
        add_tenants(range(15, 60))
        assert queries_for(operator, "/admin/") == with_few
        assert Job.objects.filter(kind=usage.MEASURE_USAGE.name).count() == 1
        drain("indexing")
        assert operator_api().get("/platform/usage").json()["count"] == 62
        assert "being brought up to date" not in operator.get("/admin/").text
    finally:
        with connection.cursor() as cursor:
            cursor.execute("".join(f"DROP SCHEMA IF EXISTS t_{number} CASCADE;" for number in range(60)))
        Tenant.objects.filter(slug__regex=r"^t\d").delete()


def test_the_operator_suspends_resumes_and_deletes_a_tenant(operator):
    page = operator.post("/admin/tenants/tenant/do/create/", {"name": "Brief", "slug": "brief", "join": "on"})
    base = page.url.removesuffix("change/")
    for action, status in (("suspend", 404), ("resume", 200)):
        operator.post(f"{base}do/{action}/")
        assert operator.get("/admin/t/brief/").status_code == status
    operator.get("/admin/")
    assert "not this tenant" in operator.post(f"{base}do/delete/", {"typed_slug": "acme"}).text
    operator.post(f"{base}do/delete/", {"typed_slug": "brief"})
    assert [row["slug"] for row in operator_api().get("/platform/usage").json()["items"]] == [
        "acme",
        "neighbour",
    ]


def test_an_operators_key_manages_users_and_the_platforms_own_keys(acme):
    api, user = operator_api(), acme.member(Role.AGENT)
    changed = api.call("PATCH", f"/platform/users/{user.id}", {"is_operator": True}).json()
    assert (changed["is_operator"], changed["is_active"]) == (True, True)
    password = api.post(f"/platform/users/{user.id}/reset-password").json()["password"]
    assert Client().post("/admin/login/", {"email": user.email, "password": password}).status_code == 302
    assert api.get("/platform/tenants/acme/members").json()["items"][0]["email"] == user.email

    of_acme = acme.api.get("/keys").json()["items"][0]["id"]
    issued = api.post("/platform/keys", {"name": "Billing"}).json()
    assert [key["name"] for key in api.get("/platform/keys").json()["items"]] == ["Billing", "operator"]
    assert api.delete(f"/platform/keys/{of_acme}").status_code == 404
    assert api.delete(f"/platform/keys/{issued['id']}").status_code == 204


def test_error_pages_say_what_happened_and_lead_back(acme):
    viewer = acme.console_as(Role.VIEWER)
    for response, status, words, back in (
        (viewer.get(acme.console_path("tenants/apikey/")), 403, "do not have access", acme.console_path()),
        (viewer.get(acme.console_path("nowhere/")), 404, "no such page", acme.console_path()),
        (Client().get("/nowhere"), 404, "no such page", "/admin/"),
        (Client(enforce_csrf_checks=True).post("/admin/login/"), 403, "form has expired", "/admin/"),
        (
            Client().get("/admin/login/", headers={"Host": "other.example"}),
            400,
            "TENET_PUBLIC_URL",
            "/admin/",
        ),
    ):
        assert response.status_code == status and words in response.text
        assert f'href="{back}">Go to the console' in response.text
