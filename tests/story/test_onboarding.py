"""An operator goes from a new tenant to a widget on another origin, and brings in a colleague."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.stack import screenshot, serious_violations
from tests.tenants.people import PASSWORD, code_for, link_in
from tests.world import eventually

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def other_site(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://localhost:{server.server_port}/"
        server.shutdown()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_operator_sets_up_a_tenant_and_embeds_its_widget(stack, new_page, other_site, tmp_path):
    page = new_page()
    stack.sign_in(page)
    page.get_by_role("link", name="Add tenant").click()
    page.get_by_label("Name").fill(HOSTILE)
    page.get_by_label("Slug").fill("Not A Slug")
    press(page, "Add tenant")
    expect(page.locator("#content")).to_contain_text("lower-case letters and digits")
    page.get_by_label("Slug").fill("kettles")
    press(page, "Add tenant")
    page.get_by_role("link", name="/admin/t/kettles/").click()
    overview, checklist = page.url, page.locator("#checklist")
    expect(checklist).to_contain_text("0 of 3 done")
    assert serious_violations(page) == {}
    screenshot(page, "onboarding-checklist")

    files = {
        "care.md": f"# Descaling\n\nDescale the kettle every 6 weeks {HOSTILE} with vinegar.",
        "faq.csv": f"Question,Answer\nWhich colours are there?,Red and {HOSTILE} blue.\n",
        f"{HOSTILE}.pdf": "%PDF-1.7 not really",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    checklist.get_by_role("link", name="Upload files").click()
    page.locator("#id_uploads").set_input_files([tmp_path / name for name in files])
    press(page, "Upload files")
    expect(page.get_by_role("row", name=f"{HOSTILE}.pdf")).to_contain_text("Failed")
    expect(page.get_by_role("row", name="Ready")).to_have_count(2)
    page.get_by_role("link", name="faq").first.click()
    expect(page.locator("#document")).to_contain_text(HOSTILE)
    assert page.locator("img[src=x]").count() == 0

    page.goto(overview)
    checklist.get_by_role("link", name="Ask a question").click()
    page.get_by_label("Question").fill("How often should I descale the kettle?")
    page.keyboard.press("Enter")
    expect(page.locator("mark").first).to_contain_text("every 6 weeks")

    page.goto(overview)
    expect(checklist).to_contain_text("2 of 3 done")
    tag = checklist.locator(".tenet-code").inner_text()
    (tmp_path / "index.html").write_text(f"<!doctype html><title>Kettles</title>{tag}")
    customer = new_page()
    customer.goto(other_site)
    press(customer, "Open support chat")
    expect(customer.locator("tenet-widget h2")).to_have_text(HOSTILE)
    customer.get_by_label("Write a message").fill("How often should I descale the kettle?")
    customer.keyboard.press("Enter")
    expect(customer.locator("tenet-widget .log .assistant").first).to_contain_text("every 6 weeks")
    assert customer.locator("img").count() == 0

    page.reload()
    expect(page.get_by_role("heading", name="Your widget")).to_be_visible()
    expect(checklist).to_have_count(0)


def test_a_colleague_is_invited_and_must_set_up_two_factor_login(stack, new_page):
    api, email, page = stack.new_tenant("guarded"), "colleague@example.com", new_page()
    api.put("/two-factor", json={"required": True}).raise_for_status()
    try:
        api.post("/invitations", json={"email": email, "role": "agent"}).raise_for_status()
        page.goto(link_in(eventually(lambda: stack.mailbox.to(email))[0]))
        page.get_by_label(re.compile(r"^\s*New password\W*$")).fill(PASSWORD)
        page.get_by_label("New password again").fill(PASSWORD)
        screenshot(page, "login-join")
        press(page, "Create account")

        expect(page.get_by_role("img", name="QR code")).to_be_visible()
        assert serious_violations(page) == {}
        screenshot(page, "login-enrol")
        page.get_by_text("Type a key instead").click()
        page.get_by_label("Code from the app").fill(code_for(page.locator("#seed").inner_text()))
        press(page, "Turn on")
        recovery_codes = page.locator(".tenet-code").inner_text().split()
        screenshot(page, "login-recovery-codes")
        page.get_by_role("link", name="I have saved them").click()
        expect(page.get_by_text("Nobody is waiting.")).to_be_visible()

        phone = new_page(viewport={"width": 390, "height": 760}, color_scheme="dark")
        phone.goto(page.url)
        phone.get_by_label("Email").fill(email)
        phone.get_by_label("Password").fill(PASSWORD)
        screenshot(phone, "login-phone")
        press(phone, "Log in")
        phone.get_by_label("Code").fill(recovery_codes[0])
        assert serious_violations(phone) == {}
        press(phone, "Verify")
        expect(phone.get_by_text("You have 9 recovery codes left")).to_be_visible()
    finally:
        api.put("/two-factor", json={"required": False})  # It binds the operator of the other stories too.
