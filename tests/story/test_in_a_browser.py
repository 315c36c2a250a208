import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.stack import screenshot
from tests.world import eventually

HOSTILE = "<img src=x onerror=\"throw Error('ran')\"> <b>bold</b>"


def open_chat(page, url):
    page.goto(url)
    page.get_by_role("button", name="Open support chat").click()


def say(page, text):
    page.get_by_label("Write a message").fill(text)
    page.get_by_label("Write a message").press("Enter")


def replies(page):
    return page.locator("tenet-widget .assistant")


@pytest.fixture
def other_site(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://localhost:{server.server_port}/"
    server.shutdown()


def test_from_a_cited_answer_to_a_staff_reply(stack, new_page):
    customer, staff = new_page(), new_page()
    open_chat(customer, f"{stack.url}/demo/")

    say(customer, "How long do I have to return a bike?")
    answer = replies(customer).first
    expect(answer.locator(".bubble")).to_contain_text("30 days")
    answer.get_by_role("button", name="Source 1").first.click()
    expect(answer.locator("blockquote").first).to_be_visible()
    expect(answer.locator("blockquote").first).to_contain_text("30 days")
    screenshot(customer, "widget-answer")

    say(customer, "Do you rent bikes for a weekend?")
    expect(replies(customer).nth(1)).to_contain_text("a member of our team")

    stack.sign_in(staff)
    staff.get_by_role("link", name=re.compile("Larkspur Cycles.*Open its console")).click()
    screenshot(staff, "console-overview")
    staff.get_by_role("link", name="Do you rent bikes for a weekend?").click()
    staff.get_by_label("Reply to the customer").fill("We don't rent bikes, but you can book a test ride.")
    staff.get_by_role("button", name="Send reply").click()
    expect(customer.locator("tenet-widget .staff")).to_contain_text("book a test ride")

    say(customer, "Great, how long is the warranty?")
    expect(staff.locator("#transcript")).to_contain_text("how long is the warranty")
    screenshot(staff, "console-handoff")
    screenshot(customer, "widget-staff-reply")
    assert replies(customer).count() == 2

    staff.get_by_role("button", name="Close and hand back").click()
    expect(staff.locator("#result_list")).to_contain_text("Closed")
    screenshot(staff, "console-handoffs")
    say(customer, "Thanks!")
    expect(replies(customer).nth(2)).to_contain_text("welcome")

    open_chat(customer, f"{stack.url}/demo/returns/")
    expect(customer.locator("tenet-widget .log .message")).to_have_count(8)


@pytest.mark.parametrize(
    ("question", "expected"),
    [("How should I store my battery over winter?", "%"), ("Which payment methods do you accept?", "Visa")],
)
def test_the_demo_page_suggests_questions_that_are_answered(stack, new_page, question, expected):
    page = new_page(viewport={"width": 390, "height": 760}, color_scheme="dark")
    open_chat(page, f"{stack.url}/demo/")
    expect(page.locator(".tries")).to_contain_text(question)
    say(page, question)
    expect(replies(page).first.locator(".bubble")).to_contain_text(expected)
    screenshot(page, "widget-phone-dark")


def test_the_widget_stores_nothing_until_the_visitor_writes(stack, new_page):
    page = new_page()
    sockets = []
    page.on("websocket", lambda socket: sockets.append(socket))
    page.goto(f"{stack.url}/demo/")
    expect(page.get_by_role("button", name="Open support chat")).to_be_visible()
    assert not sockets
    page.get_by_role("button", name="Open support chat").click()
    expect(page.locator("tenet-widget h2")).to_have_text("Larkspur Cycles")
    assert page.context.storage_state() == {"cookies": [], "origins": []}


def test_an_operator_sets_up_a_tenant_and_embeds_its_widget(stack, new_page, other_site, tmp_path):
    page = new_page()
    stack.sign_in(page)
    screenshot(page, "platform-overview")
    page.get_by_role("link", name="Tenants").click()
    page.get_by_role("link", name="Add tenant").click()
    page.get_by_label("Name").fill(HOSTILE)
    page.get_by_label("Slug").fill("Not A Slug")
    page.get_by_role("button", name="Add tenant").click()
    expect(page.locator("#content")).to_contain_text("lower-case letters and digits")
    screenshot(page, "platform-new-tenant")
    page.get_by_label("Slug").fill("kettles")
    page.get_by_role("button", name="Add tenant").click()
    screenshot(page, "platform-tenant")
    page.get_by_role("link", name="/admin/t/kettles/").click()
    tag = page.locator(".tenet-code").inner_text()

    (tmp_path / "care.md").write_text(
        f"# Descaling\n\nDescale the kettle every 6 weeks {HOSTILE} with vinegar."
    )
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.7 not really")
    page.get_by_role("link", name=re.compile("Documents$")).click()
    page.get_by_role("link", name="Upload files").click()
    page.locator("#id_uploads").set_input_files([tmp_path / "care.md", tmp_path / "broken.pdf"])
    screenshot(page, "console-upload")
    page.get_by_role("button", name="Upload files").click()
    expect(page.locator("#result_list")).to_be_visible()
    eventually(lambda: page.reload() and "pending" not in page.locator("#result_list").inner_text().lower())
    expect(page.locator("#result_list")).to_contain_text("Failed")
    screenshot(page, "console-documents")
    page.get_by_role("link", name="Descaling").click()
    expect(page.locator("#document")).to_contain_text(HOSTILE)
    screenshot(page, "console-document")

    (tmp_path / "index.html").write_text(f"<!doctype html><title>Kettles</title>{tag}")
    customer = new_page()
    open_chat(customer, other_site)
    expect(customer.locator("tenet-widget h2")).to_have_text(HOSTILE)
    say(customer, "How often should I descale the kettle?")
    expect(replies(customer).first).to_contain_text("every 6 weeks")
    say(customer, f"I want to speak to a human {HOSTILE}")
    expect(replies(customer)).to_have_count(2)
    expect(customer.locator("tenet-widget .user").last).to_contain_text(HOSTILE)

    page.get_by_role("link", name="Handoffs").click()
    page.get_by_role("link", name="I want to speak to a human").click()
    expect(page.locator("#transcript")).to_contain_text(HOSTILE)
    assert page.locator("img[src=x]").count() == customer.locator("img").count() == 0


def test_the_api_docs_load_from_this_server_alone(stack, new_page):
    page = new_page()
    page.goto(f"{stack.url}/api/v1/docs")
    expect(page.get_by_text("/api/v1/ask").first).to_be_visible()
    screenshot(page, "api-docs")
