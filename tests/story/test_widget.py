"""The widget in Chromium, on another origin and under a strict content security policy."""

import re
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.stack import SCREENSHOTS, serious_violations
from tests.surfaces.visitors import SECRET, signed
from tests.world import RETURNS, eventually

HOSTILE = "<img src=x onerror=\"throw Error('ran')\"> <b>bold</b>"
QUESTION = "How long do I have to return a bike?"
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}


class Shop:
    """A tenant with one widget, and a site of its own to put it on."""

    def __init__(self, stack, api, server, **settings):
        self.stack, self.api, self.server = stack, api, server
        self.origin = f"http://localhost:{server.server_port}"
        settings = {"allowed_origins": [self.origin], **settings}
        body = {"kind": "widget", "name": "Shop", "settings": settings, "secrets": {"signing_secret": SECRET}}
        self.widget = api.post("/surfaces", json=body).json()

    def change(self, **fields):
        self.api.patch(f"/surfaces/{self.widget['id']}", json=fields).raise_for_status()

    def visit(self, page, *, language="en", attributes="", sockets=True):
        tenet = self.stack.url
        self.server.policy = (
            f"default-src 'none'; script-src {tenet}; "
            "require-trusted-types-for 'script'; trusted-types 'none'; "
            f"connect-src {tenet} {tenet.replace('http', 'ws') if sockets else ''}"
        )
        self.server.page = (
            f'<!doctype html><html lang="{language}"><meta charset="utf-8"><title>Shop</title>'
            '<meta name="viewport" content="width=device-width, initial-scale=1"><main><h1>Shop</h1></main>'
            + self.widget["script_tag"].replace(" async", f" {attributes} async")
        )
        page.goto(self.origin)
        return page

    def handoff(self):
        return f"/handoffs/{self.api.get('/handoffs').json()['items'][0]['id']}"

    def reply(self, text):
        self.api.post(f"{self.handoff()}/reply", json={"text": text}).raise_for_status()


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Security-Policy", self.server.policy)
        self.end_headers()
        self.wfile.write(self.server.page.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def new_shop(stack):
    api = stack.new_tenant("cycles")
    for document in [
        {"title": f"Returns {HOSTILE}", "text": RETURNS, "url": "https://example.com/returns"},
        {"title": "Club", "text": "Club members get a free service every 6 months.", "scopes": ["club"]},
    ]:
        api.post("/documents", json={"external_id": document["title"], **document})
    eventually(lambda: api.get("/documents?status=ready").json()["count"] == 2)
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield lambda **settings: Shop(stack, api, server, **settings)
        server.shutdown()


def press(page, name):
    page.get_by_role("button", name=name).click()


def say(page, text):
    page.locator("textarea").fill(text)
    page.locator("textarea").press("Enter")


def messages(page, role="message"):
    return page.locator(f"tenet-widget .log .{role}")


def check(page, name):
    """Leaves a picture of each colour scheme, in which axe-core must find nothing serious."""
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.screenshot(path=SCREENSHOTS / f"widget-{name}-{scheme}.png")
        assert serious_violations(page) == {}


def test_from_a_cited_answer_to_a_person_and_a_rating(new_shop, new_page):
    shop = new_shop(name=HOSTILE, greeting=HOSTILE, suggestions=[QUESTION, HOSTILE], color="#ffd400")
    page, sent = new_page(), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    shop.visit(page)
    launcher = page.get_by_role("button", name="Open support chat")
    expect(launcher).to_be_visible()
    assert not sent

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Write a message")).to_be_focused()
    expect(page.locator("tenet-widget h2")).to_have_text(HOSTILE)
    expect(page.locator(".greeting .bubble")).to_have_text(HOSTILE)
    check(page, "new")
    assert page.context.storage_state() == {"cookies": [], "origins": []}

    press(page, QUESTION)
    answer = messages(page, "assistant").first
    expect(answer.locator(".bubble")).to_contain_text("30 days")
    assert any(QUESTION in frame for frame in sent), "The socket was not used."
    press(page, "Source 1")
    expect(answer.locator("summary")).to_contain_text(HOSTILE)
    expect(answer.get_by_role("blockquote")).to_contain_text("30 days")
    press(page, "This helped")
    check(page, "answer")

    press(page, "Talk to a person")
    expect(page.get_by_text("Waiting for our team")).to_be_visible()
    say(page, HOSTILE)
    expect(messages(page, "user").last).to_contain_text(HOSTILE)
    expect(messages(page, "assistant")).to_have_count(3)
    page.keyboard.press("Escape")
    expect(launcher).to_be_focused()
    shop.reply(
        f"Two **steps**:\n1. Fill in [the form](https://example.com/form)\n2. {HOSTILE} [x](javascript:x())"
    )
    expect(launcher).to_have_accessible_name(re.compile("Unread messages: 1"))

    page.reload()
    expect(page.locator(".badge")).to_have_text("1")
    check(page, "unread")
    launcher.click()
    expect(answer.get_by_role("button", name="This helped")).to_have_attribute("aria-pressed", "true")
    staff = messages(page, "staff")
    expect(staff.get_by_role("listitem").last).to_contain_text(HOSTILE)
    expect(staff.get_by_role("link")).to_have_attribute("href", "https://example.com/form")
    assert page.locator("img, .bubble b").count() == 0

    shop.api.post(f"{shop.handoff()}/close")
    press(page, "4 out of 5")
    page.get_by_label("Anything to add?").fill("Quick and clear.")
    check(page, "rating")
    press(page, "Add comment")
    expect(page.get_by_text("Thank you for your feedback.")).to_be_focused()
    assert "Quick and clear." in shop.api.get("/outcomes").text


def test_with_sockets_blocked_it_polls_and_survives_going_offline(new_shop, browser):
    shop = new_shop()
    shop.change(rollout="draft_only")
    day = (datetime.now(UTC) + timedelta(days=3)).strftime("%A").lower()
    shop.api.put(
        "/business-hours", json={"time_zone": "UTC", "week": {day: ["09:00-17:00"]}}
    ).raise_for_status()
    with browser.new_context(**PHONE) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        shop.visit(page, language="de-AT", sockets=False)
        press(page, "Support-Chat öffnen")
        assert page.get_by_role("dialog").evaluate("panel => panel.matches(':modal')")
        say(page, QUESTION)
        expect(page.locator(".status")).to_contain_text(re.compile("Prüfung durch unser Team.*Wieder da"))
        page.get_by_label("Ihre E-Mail-Adresse").fill("customer@example.com")
        check(page, "phone-held")
        press(page, "Speichern")
        expect(page.get_by_text("auch an customer@example.com")).to_be_visible()
        expect(page.get_by_role("log")).not_to_contain_text("30 days")

        context.set_offline(True)
        say(page, "Sind Sie noch da?")
        expect(page.get_by_role("alert")).to_contain_text("Verbindung")
        check(page, "phone-offline")
        shop.reply("Guten Morgen!")
        context.set_offline(False)
        expect(messages(page, "staff")).to_contain_text("Guten Morgen!")
        expect(messages(page, "user")).to_contain_text([QUESTION, "Sind Sie noch da?"])
        expect(page.get_by_role("alert")).to_be_hidden()
        shop.reply("Wir sind da.")
        expect(messages(page, "staff")).to_have_count(2)
        assert not faults
    shop.api.delete("/business-hours").raise_for_status()


def test_a_message_whose_reply_is_lost_with_the_socket_arrives_once(new_shop, new_page):
    page, connections, cut = new_page(), [], []

    def relay(route):
        server = route.connect_to_server()
        connections.append(route)

        def to_page(frame):
            if "Hola" in frame and not cut:
                cut.append(route.close())
            else:
                route.send(frame)

        server.on_message(to_page)

    page.route_web_socket(re.compile("/ws/widget/"), relay)
    new_shop().visit(page)
    press(page, "Open support chat")
    page.wait_for_function("() => document.querySelector('tenet-widget').connection.socket")
    say(page, "Hola")
    expect(messages(page, "assistant")).to_contain_text("¿En qué puedo ayudarte?")
    page.wait_for_function("() => document.querySelector('tenet-widget').connection.socket")
    assert cut and len(connections) == 2 and messages(page).count() == 2


def test_an_identity_follows_the_customer_and_logging_out_hides_it(new_shop, new_page):
    shop = new_shop(allow_anonymous=False)
    laptop = shop.visit(new_page())
    press(laptop, "Open support chat")
    say(laptop, "How often do club members get a free service?")
    expect(laptop.get_by_role("alert")).to_have_text("Sign in to chat with us.")
    expect(laptop.locator("textarea")).to_have_value(re.compile("club members"))

    # The first has expired, so the widget asks the page for another.
    laptop.evaluate(
        "all => Tenet.identify(async () => all.shift())", [signed(seconds=-99), signed(scopes=["club"])]
    )
    expect(laptop.get_by_role("alert")).to_contain_text("confirm who you are")
    laptop.locator("textarea").press("Enter")
    expect(messages(laptop, "assistant")).to_contain_text("every 6 months")
    assert "eyJ" not in str(laptop.context.storage_state())

    identified = f'data-identity="{signed(scopes=["club"])}" data-language="ja"'
    phone = shop.visit(new_page(**PHONE), attributes=identified)
    other_tab = shop.visit(phone.context.new_page(), attributes=identified)
    for tab in (other_tab, phone):
        expect(tab.get_by_role("button", name="サポートチャットを開く")).to_be_visible()
        tab.evaluate("Tenet.open()")
        expect(messages(tab, "assistant")).to_contain_text("every 6 months")
    say(phone, "ありがとうございました")
    expect(messages(laptop, "assistant").last).to_contain_text("どういたしまして")
    expect(phone.get_by_text("今回の対応はいかがでしたか")).to_be_visible()
    check(phone, "phone-japanese")

    phone.evaluate("Tenet.logout()")
    for tab in (phone, other_tab):
        expect(messages(tab)).to_have_count(0)
    assert phone.context.storage_state()["origins"] == []
    phone.evaluate("Tenet.close()")
    expect(phone.get_by_role("dialog")).to_be_hidden()
    laptop.evaluate("identity => Tenet.identify(identity)", signed())
    expect(messages(laptop)).to_have_count(0)


def test_a_site_that_is_not_allowed_shows_nothing_and_is_told_why(new_shop, new_page):
    page = new_page()
    with page.expect_console_message(lambda line: "allowed origins" in line.text):
        new_shop(allowed_origins=["https://example.com"]).visit(page)
    assert page.locator("tenet-widget").count() == 0


def test_a_page_that_loads_during_an_outage_gets_its_widget_afterwards(new_shop, new_page):
    page, outage = new_page(), {"type": "error", "status": 503, "code": "unavailable", "detail": "Down."}
    answer = {"status": 503, "json": outage, "headers": {"Access-Control-Allow-Origin": "*"}}
    page.route(re.compile(r"\?languages="), lambda route: route.fulfill(**answer), times=1)
    expect(new_shop().visit(page).locator("tenet-widget")).to_be_attached()


def test_an_admin_adds_a_widget_and_sees_it_as_they_type(stack, new_page):
    page = new_page(viewport={"width": 1440, "height": 1000})
    stack.sign_in(page)
    page.goto(f"{stack.url}/admin/t/demo/surfaces/surface/")
    page.screenshot(path=SCREENSHOTS / "console-surfaces.png")
    page.get_by_role("link", name="Add widget").click()
    page.get_by_label("Name").fill("Dealer portal")
    press(page, "Add widget")
    preview = page.locator("#widget-preview")
    expect(preview.locator("h2")).to_have_text("Larkspur Cycles")
    page.get_by_label("Colour").fill("plum")
    expect(page.locator("#widget-problem")).to_contain_text("not a colour")
    page.get_by_label("Colour").fill("#6d28d9")
    page.get_by_label("Title").fill(HOSTILE)
    page.get_by_label("Suggested questions").fill(QUESTION)
    expect(preview.locator(".suggestions")).to_have_text(QUESTION)
    expect(preview.locator(".head")).to_have_css("background-color", "rgb(109, 40, 217)")
    press(page, "Save settings")
    expect(page.get_by_text("Save settings: done.")).to_be_visible()
    expect(preview.locator("h2")).to_have_text(HOSTILE)
    page.screenshot(path=SCREENSHOTS / "console-surface.png", full_page=True)
    page.set_viewport_size({"width": 390, "height": 2400})
    page.emulate_media(color_scheme="dark")
    page.reload()
    expect(preview.locator("h2")).to_have_text(HOSTILE)
    page.screenshot(path=SCREENSHOTS / "console-surface-narrow-dark.png")
    page.get_by_role("link", name="Delete").click()
    press(page, "Delete")
    expect(page.locator("#result_list")).not_to_contain_text("Dealer portal")
