"""A member of staff tries the agent, sees why it said what it did, and closes a knowledge gap."""

import re

from playwright.sync_api import expect

from tests.stack import screenshot, serious_violations
from tests.world import eventually

MARKUP = "<img src=x onerror=alert(1)>"


def look(page, name):
    for scheme, width in (("dark", 390), ("light", 1280)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 1100})
        page.reload()
        screenshot(page, f"{name}-{scheme}")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert serious_violations(page) == {}


def test_from_the_playground_to_a_closed_gap(stack, new_page):
    api = stack.new_tenant("curious")
    stack.run("user", "role", stack.email, "agent", "--tenant", "curious")
    text = "# Returns\n\nYou can return any bike within 30 days of delivery. Returns are free within the EU."
    api.post("/documents", json={"external_id": "returns", "title": f"Returns {MARKUP}", "text": text})
    eventually(lambda: api.get("/documents?status=ready").json()["count"])
    page = new_page()
    stack.sign_in(page)
    page.goto(f"{stack.url}/admin/t/curious/")
    page.get_by_role("link", name="Knowledge gaps").click()
    screenshot(page, "gaps-empty")
    page.get_by_role("link", name="Playground").first.click()
    screenshot(page, "playground-empty")
    page.get_by_label("Question").fill("How long do I have to return a bike?")
    page.keyboard.press("Enter")
    expect(page.locator("mark").first).to_have_text("You can return any bike within 30 days of delivery.")
    expect(page.locator("figcaption").first).to_contain_text(MARKUP)
    look(page, "playground")

    for question in (
        "Can I rent a bike?",
        "Do you rent out bikes?",
        "can i rent a bike",
        "Any jobs? <b onclick=go()>",
    ):
        handoff = api.post("/ask", json={"question": question}).json()["handoff_id"]
        api.post(f"/handoffs/{handoff}/reply", json={"text": "Yes, that is 15 euros a day."})
    eventually(lambda: [gap["volume"] for gap in api.get("/gaps").json()["items"]] == [3, 1])
    page.get_by_role("link", name="Knowledge gaps").click()
    expect(page.get_by_role("link", name="<b onclick=go()>")).to_be_visible()
    screenshot(page, "gaps")
    page.get_by_role("link", name="Can I rent a bike?").click()
    look(page, "gap")
    page.get_by_role("link", name="Why").first.click()
    expect(page.get_by_text("The sources have no answer")).to_be_visible()
    look(page, "turn")
    page.go_back()
    page.get_by_role("textbox", name="Answer").fill("Yes. You can rent a bike for 15 euros a day.")
    page.get_by_role("button", name="Save and retry").click()
    expect(page.get_by_text(re.compile("^Fixed. The agent now answers"))).to_be_visible()
    expect(page.get_by_text("Now answered", exact=True)).to_have_count(2)
    screenshot(page, "gap-fixed")
    assert "15 euros" in api.post("/ask", json={"question": "Do you rent out bikes?"}).json()["text"]
