import pytest
from playwright.sync_api import expect

from tests.stack import screenshot


def open_chat(page, url):
    page.goto(url)
    page.get_by_role("button", name="Open support chat").click()


def say(page, text):
    page.get_by_label("Write a message").fill(text)
    page.get_by_label("Write a message").press("Enter")


def replies(page):
    return page.locator("tenet-widget .assistant")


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
    staff.wait_for_url(f"{stack.url}/admin/")
    staff.goto(f"{stack.url}/admin/t/demo/")
    screenshot(staff, "console-overview")
    staff.get_by_role("link", name="Do you rent bikes for a weekend?").first.click()
    staff.get_by_label("Reply to the customer").fill("We don't rent bikes, but you can book a test ride.")
    staff.get_by_role("button", name="Send reply").click()
    expect(customer.locator("tenet-widget .staff")).to_contain_text("book a test ride")

    say(customer, "Great, how long is the warranty?")
    expect(staff.get_by_role("log")).to_contain_text("how long is the warranty")
    screenshot(customer, "widget-staff-reply")
    assert replies(customer).count() == 2

    staff.get_by_role("button", name="Close", exact=True).click()
    expect(staff.locator("#pane-header")).to_contain_text("Closed")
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


def test_the_api_docs_load_from_this_server_alone(stack, new_page):
    page = new_page()
    page.goto(f"{stack.url}/api/v1/docs")
    expect(page.get_by_text("/api/v1/ask").first).to_be_visible()
    screenshot(page, "api-docs")
