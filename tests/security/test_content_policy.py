import re
from pathlib import Path

import pytest
from django.test import Client
from playwright.sync_api import expect

from apps.tenants.models import Role
from tests.stack import chromium, screenshot
from tests.watching import watched_page

APPS = Path(__file__).parents[2] / "apps"
INLINE_SCRIPT = re.compile(
    r"""<script(?![^>]*\b(?:src=|type="application/json"))|<[^>]*\son\w+=|=["']javascript:"""
)


def policy_of(response):
    directives = (each.split() for each in response["Content-Security-Policy"].split(";"))
    return {name: sources for name, *sources in directives}


def test_every_kind_of_page_forbids_inline_and_outside_scripts(acme):
    console = acme.console_as(Role.ADMIN)
    for response, status in [
        (Client().get("/admin/login/"), 200),
        (Client().get("/admin/reset/"), 200),
        (Client().get("/nowhere"), 404),
        (Client(enforce_csrf_checks=True).post("/admin/login/"), 403),
        (console.get(acme.console_path()), 200),
        (console.get(acme.console_path("desk/")), 200),
    ]:
        policy = policy_of(response)
        assert response.status_code == status
        assert policy["script-src"] == ["'self'", "'unsafe-eval'"]
        assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == ["'none'"]
    assert policy_of(Client().get("/api/v1/docs"))["script-src"] == ["'self'"]


def test_no_template_holds_a_script_that_the_policy_would_stop():
    for stopped in ("<script>go()</script>", '<a\n  onclick="go()">', '<a href="javascript:go()">'):
        assert INLINE_SCRIPT.search(stopped)
    templates = list(APPS.glob("*/templates/**/*.html"))
    assert templates and [path for path in templates if INLINE_SCRIPT.search(path.read_text())] == []


def test_a_browser_stops_a_planted_script_and_the_tests_notice(database, web):
    with chromium() as browser:
        with watched_page(browser) as page:
            page.goto(f"{web}/admin/login/")
            expect(page.get_by_label("Password")).to_be_visible()
            screenshot(page, "login")
        with pytest.raises(AssertionError, match="script-src-attr refused"), watched_page(browser) as page:
            page.goto(f"{web}/admin/login/")
            with page.expect_console_message(lambda line: "script-src-attr refused" in line.text):
                page.evaluate("""document.body.innerHTML = '<button onclick="window.ran = 1">Go</button>'""")
                page.get_by_role("button").click()
            has_run = page.evaluate("'ran' in window")
        assert not has_run
