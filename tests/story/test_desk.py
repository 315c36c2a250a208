import re

import pytest
from playwright.sync_api import expect

from tests.stack import screenshot, serious_violations
from tests.world import RETURNS, eventually

HOSTILE = "<img src=x onerror=\"throw Error('ran')\"> <b>bold</b>"
UNANSWERABLE = f"Who won the world cup in 1998? {HOSTILE}"
# Headless Chromium shows no notifications, so the page's calls are noted instead.
NOTE_NOTIFICATIONS = """
window.notified = [];
window.Notification = class {
  static permission = "granted";
  static requestPermission = async () => "granted";
  constructor(title) { notified.push(title); }
};
"""


@pytest.fixture
def shop(stack, request):
    """The REST client of a new tenant in which the operator is an agent."""
    slug = f"desk-{request.node.name.split('_')[2]}"
    api = stack.new_tenant(slug)
    api.console = f"{stack.url}/admin/t/{slug}/"
    api.post("/members", json={"email": stack.email, "role": "agent"}).raise_for_status()
    api.post("/documents", json={"external_id": "returns", "title": HOSTILE, "text": RETURNS})
    eventually(lambda: api.get("/documents?status=ready").json()["count"])
    return api


def open_desk(stack, page, shop):
    stack.sign_in(page)
    page.wait_for_url(f"{stack.url}/admin/")
    page.goto(f"{shop.console}desk/")


def customer_of(shop):
    path = f"/conversations/{shop.post('/conversations', json={'customer': {'name': HOSTILE}}).json()['id']}"

    def say(text):
        return shop.post(f"{path}/messages", json={"text": text}).json()

    say.heard = lambda role: [
        each["text"] for each in shop.get(f"{path}/messages").json()["items"] if each["role"] == role
    ]
    return say


def test_from_alert_to_reply_to_closed_gap(stack, new_page, shop):
    page, say, pushed = new_page(), customer_of(shop), []
    page.add_init_script(NOTE_NOTIFICATIONS)
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: pushed.append(frame)))
    keys, thread, text = page.keyboard, page.get_by_role("log"), page.locator("#text")
    open_desk(stack, page, shop)
    expect(page.locator("#queue")).to_contain_text("Nobody is waiting")
    screenshot(page, "desk-empty")
    page.get_by_role("button", name="Alerts").click()
    page.get_by_label("Show a notification").check()
    page.get_by_label("Play a sound").check()

    with page.expect_response("**/desk/alerts/"):
        page.goto(f"{shop.console}sources/document/")
    handoff = say(UNANSWERABLE)["handoff_id"]
    expect(page).to_have_title(re.compile(r"^\(1\) "))
    assert page.evaluate("notified") == [f"{HOSTILE} is waiting"]
    assert eventually(
        lambda: [mail for mail in stack.mailbox.to(stack.email) if handoff in mail.get_content()]
    )

    page.goto(f"{shop.console}desk/")
    keys.press("j")
    expect(thread).to_contain_text(UNANSWERABLE)
    expect(thread).to_contain_text("The sources have no answer")
    keys.press("c")
    expect(page.locator("#pane-header")).to_contain_text("Yours")
    keys.press("n")
    keys.type(f"Looking it up. {HOSTILE}")
    keys.press("Control+Enter")
    expect(thread.locator(".note")).to_contain_text(HOSTILE)

    keys.press("Escape")
    keys.press("r")
    keys.type("Fra")
    pushed.clear()
    assert say("Any news?")["result"] == "with_staff"
    expect(thread).to_contain_text("Any news?")
    keys.type("nce")  # The update took neither the words nor the focus.
    assert pushed
    page.reload()
    expect(text).to_have_value("France")

    # The reply arrives but its answer is lost, so the member sends it again.
    page.route("**/desk/conversations/*/", lose_answer)
    text.press("Control+Enter")
    expect(page.locator("#notice")).to_contain_text("What you typed is kept")
    page.unroute_all(behavior="ignoreErrors")
    text.press("Control+Enter")
    expect(text).to_have_value("")
    assert say.heard("staff") == ["France"]

    thread.get_by_role("button", name="Make it an approved answer").click()
    expect(page.get_by_role("link", name="Review it")).to_be_visible()
    keys.press("2")
    expect(page.locator(".desk-row")).to_contain_text("Any news?")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        page.reload()
        thread.get_by_text("Why the agent stopped").click()
        assert serious_violations(page) == {}
        screenshot(page, f"desk-{scheme}")
    assert page.locator("img[src=x]").count() == 0

    keys.press("?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()
    keys.press("Escape")
    keys.press("Alt+h")
    expect(thread).to_contain_text("handed back to the agent")
    keys.press("Alt+e")
    expect(page.locator("#queue")).to_contain_text("Nothing is assigned to you")
    assert say("How long do I have to return a bike?")["result"] == "answered"
    expect(thread.get_by_role("link", name="Why it said that")).to_have_count(2)

    keys.press("4")
    expect(page.locator(".desk-row")).to_have_count(1)
    keys.press("/")
    keys.type("tandem")
    expect(page.locator("#queue")).to_contain_text("Nothing here matches")

    page.get_by_role("link", name="Knowledge gaps").click()
    page.get_by_role("link", name="Who won the world cup").click()
    page.get_by_role("textbox", name="Answer").fill("France won the 1998 World Cup.")
    page.get_by_role("button", name="Save and retry").click()
    expect(page.get_by_text("Now answered", exact=True)).to_be_visible()
    assert "France won" in say(UNANSWERABLE)["text"]


def lose_answer(route):
    if route.request.method == "POST":
        route.fetch()
        route.abort()
    else:
        route.continue_()


def test_reviewing_drafts_on_a_phone_with_no_socket(stack, new_page, shop):
    page, say = new_page(viewport={"width": 390, "height": 760}), customer_of(shop)
    page.route_web_socket("**/ws/desk/*", lambda socket: socket.close())
    [surface] = [each for each in shop.get("/surfaces").json()["items"] if each["kind"] == "api"]
    shop.patch(f"/surfaces/{surface['id']}", json={"rollout": "draft_only"})
    open_desk(stack, page, shop)

    assert say("How long do I have to return a bike?")["result"] == "held"
    page.get_by_role("link", name="A draft needs approval").click()
    expect(page.locator(".desk-message.draft")).to_contain_text("30 days")
    assert serious_violations(page) == {}
    screenshot(page, "desk-draft-phone")
    page.get_by_role("button", name="Approve and send").click()
    expect(page.locator("#pane-header")).to_contain_text("Closed")
    assert "30 days" in say.heard("assistant")[-1]

    say("How long do refunds take to reach my card?")
    page.get_by_role("button", name="Edit", exact=True).click()
    expect(page.get_by_role("textbox", name="Edit the draft")).to_have_value(re.compile(r"working days\.$"))
    page.locator("#text").fill("About a week.")
    page.get_by_role("button", name="Send edited reply").click()
    expect(page.locator(".desk-message.staff")).to_contain_text("About a week.")
    expect(page.get_by_role("textbox", name="Reply to the customer")).to_have_value("")

    say("How long do I have to return a bike?")
    page.get_by_role("button", name="Edit", exact=True).click()
    page.locator("#text").fill("A month.")
    say("Thanks")
    expect(page.get_by_role("textbox", name="Reply to the customer")).to_have_value("A month.")
    page.get_by_role("button", name="Back to the queue").click()
    expect(page.locator(".desk-row")).to_be_visible()


def test_an_erased_customer_leaves_an_open_desk(stack, new_page, shop):
    page = new_page()
    turn = customer_of(shop)("I want to talk to a person")
    open_desk(stack, page, shop)
    page.keyboard.press("j")
    expect(page.get_by_role("log")).to_contain_text("talk to a person")
    page.locator("#text").fill("Dear Ada")

    shop.post("/erasures", json={"conversation_id": turn["conversation_id"]}).raise_for_status()
    expect(page.locator("#pane")).to_have_text("This conversation is no longer available to you.")
    expect(page.locator("#desk")).not_to_contain_text(HOSTILE)
    assert "Ada" not in page.evaluate("JSON.stringify(sessionStorage)")
    assert page.reload().ok


def test_nothing_can_be_typed_and_lost_while_the_script_is_on_its_way(stack, new_page, shop):
    page, held = new_page(), []
    customer_of(shop)("I want to talk to a person")
    open_desk(stack, page, shop)
    page.keyboard.press("j")
    expect(page.locator("#text")).to_be_editable()

    page.route("**/composer*.js", lambda route: held.append(route))
    page.reload(wait_until="commit")
    expect(page.locator("#text")).to_be_disabled()
    expect(page.locator("#send")).to_be_disabled()
    eventually(lambda: page.title() and held)[0].continue_()
    page.locator("#text").fill("Hello.")
    page.locator("#send").click()
    expect(page.get_by_role("log")).to_contain_text("Hello.")
