"""Invariants 3, 4 and 8, over every console page."""

import re
from datetime import UTC, datetime

import pytest
from django.test import Client
from django.utils.html import escape

from apps.tenants.access import ROLE_PERMISSIONS, SYSTEM
from apps.tenants.console.pages import Page
from apps.tenants.console.sites import platform_site, tenant_site
from apps.tenants.models import Membership, Role, User
from tests.belongings import HOSTILE, SECRET_WORD, furnish
from tests.world import UserFactory, signed_in

OPENED = (200, 405)  # Some screens only take a form.


def visits(site, actor, ids):
    """Each screen, list, row and operation of a site, as (path, permission, is about one row)."""
    for each in site.screens:
        path = re.sub(r"<(?:\w+:)?(\w+)>", lambda part: ids[part[1]], each.route)
        yield path, each.permission, path != each.route
    for page in site._registry.values():
        base = f"{page.opts.app_label}/{page.opts.model_name}/"
        row = page.rows(actor).first()
        yield base, page.permission, False
        if row:
            yield f"{base}{row.pk}/change/", page.permission, True
        for chosen in page.operations():
            if row or not chosen.on_row:
                path = f"{base}{f'{row.pk}/' if chosen.on_row else ''}do/{chosen.name}/"
                yield path, chosen.permission or page.permission, chosen.on_row


@pytest.fixture
def tenant_visits(acme):
    ids = furnish(acme)
    with acme.enter():
        found = list(visits(tenant_site, SYSTEM, ids))
        assert all(page.rows(SYSTEM).exists() for page in tenant_site._registry.values())
    return found


def test_every_page_names_a_permission_and_leaves_writing_to_operations():
    for page in [*tenant_site._registry.values(), *platform_site._registry.values()]:
        assert isinstance(page, Page) and page.permission
        assert not (page.has_add_permission(None) or page.has_change_permission(None))


@pytest.mark.parametrize("role", Role)
def test_a_role_opens_exactly_its_pages_and_text_stays_text(acme, tenant_visits, role):
    console = acme.console_as(role)
    assert console.get(acme.console_path()).status_code == 200
    for path, permission, _ in tenant_visits:
        response = console.get(acme.console_path(path))
        assert response.status_code in (OPENED if permission in ROLE_PERMISSIONS[role] else (403,)), path
        if response["Content-Type"].startswith("text/html"):
            assert HOSTILE not in response.text, path
        if response.status_code == 403:
            assert console.post(acme.console_path(path)).status_code == 403, path


def test_a_neighbour_finds_nothing(acme, neighbour, tenant_visits):
    console = neighbour.console_as(Role.ADMIN)
    for path, _, of_row in tenant_visits:
        assert console.get(acme.console_path(path)).status_code == 404, path
        at_home = console.get(neighbour.console_path(path))
        assert at_home.status_code in ((404, 405) if of_row else OPENED), path
        assert SECRET_WORD.encode() not in b"".join(at_home), path


def test_the_platform_is_for_operators_and_opens_no_tenant(acme):
    furnish(acme)
    operator, admin = signed_in(UserFactory(is_operator=True)), acme.console_as(Role.ADMIN)
    for path, _, _ in visits(platform_site, SYSTEM, {}):
        response = operator.get(f"/admin/{path}")
        assert response.status_code == 200 and SECRET_WORD not in response.text, path
        assert admin.get(f"/admin/{path}").status_code == 403, path
        assert Client().get(f"/admin/{path}").status_code == 302, path
    assert operator.get(acme.console_path()).status_code == 404
    assert admin.get("/admin/").url == acme.console_path()
    assert Client().get(acme.console_path()).url.startswith("/admin/login/?next=")


@pytest.mark.parametrize(
    "take_away", [lambda: Membership.objects.all().delete(), lambda: User.objects.update(is_active=False)]
)
def test_roles_are_read_live(acme, take_away):
    console = acme.console_as(Role.ADMIN)
    assert console.get(acme.console_path()).status_code == 200
    take_away()
    assert console.get(acme.console_path()).status_code in (302, 404)


def test_an_agent_sees_only_documents_in_their_scopes(acme):
    document = acme.learn(title=SECRET_WORD, scopes=["managers"])
    for scopes, sees in (([], False), (["managers"], True)):
        console = acme.console_as(Role.AGENT, scopes)
        assert (SECRET_WORD in console.get(acme.console_path("sources/document/")).text) is sees
        status = console.get(acme.console_path(f"sources/document/{document.id}/change/")).status_code
        assert status == (200 if sees else 404)


@pytest.mark.parametrize(
    "query", ["password__startswith=p", "q=%00", "o=99", "p=nine", "is_active__exact=%00"]
)
def test_the_address_bar_cannot_probe_or_crash_a_list(database, query):
    response = signed_in(UserFactory(is_operator=True)).get(f"/admin/tenants/user/?{query}")
    assert response.status_code in ((400,) if "password" in query else (200, 302, 400))


def test_a_new_key_is_shown_once(acme):
    console = acme.console_as(Role.ADMIN)
    response = console.post(acme.console_path("tenants/apikey/do/issue/"), {"name": "CRM", "role": "viewer"})
    [secret] = response.context["shown"].values.values()
    assert secret in response.text and "no-store" in response["Cache-Control"]
    assert secret not in console.get(acme.console_path("tenants/apikey/")).text


def test_the_overview_says_when_no_worker_is_alive(acme):
    assert "No worker is running" in acme.console_as(Role.AGENT).get(acme.console_path()).text


def test_an_empty_list_says_what_it_is_for(acme):
    console = acme.console_as(Role.ADMIN)
    for page in tenant_site._registry.values():
        text = console.get(acme.console_path(f"{page.opts.app_label}/{page.opts.model_name}/")).text
        assert "Nothing here yet" not in text or (page.empty and escape(str(page.empty)) in text), page


def test_a_state_is_shown_in_words_on_a_rows_own_page(acme):
    path = acme.console_path(f"sources/approvedanswer/{furnish(acme)['answer_id']}/change/")
    assert re.search(r">\s*Approved\s*</span>", acme.console_as(Role.ADMIN).get(path).text)


def test_the_trail_keeps_the_case_of_a_rows_name(acme):
    path = acme.console_path("sources/document/")
    created = acme.api.post("/documents", {"external_id": "a", "title": "iPhone app", "text": "Get it."})
    text = acme.console_as(Role.ADMIN).get(f"{path}{created.json()['id']}/change/").text
    assert re.findall(r'tracking-tight">([^<]+)</a>', text) == ["Documents", "iPhone app"]


def test_a_search_that_is_not_counted_shows_no_count(acme):
    furnish(acme)
    text = (
        acme.console_as(Role.ADMIN)
        .get(acme.console_path(f"conversations/conversation/?q={SECRET_WORD}"))
        .text
    )
    assert "Clear the search" in text and "9999999999" not in text


@pytest.mark.parametrize(("zone", "shown"), [("Asia/Tokyo", "21:30"), ("", "12:30"), ("../Mars", "12:30")])
def test_times_are_in_the_browsers_zone(acme, zone, shown):
    console = acme.console_as(Role.ADMIN)
    Membership.objects.update(created_at=datetime(2030, 1, 2, 12, 30, tzinfo=UTC))
    console.cookies["tenet_zone"] = zone
    assert f"2 Jan 2030, {shown}" in console.get(acme.console_path("tenants/membership/")).text.replace(
        "\xa0", " "
    )
