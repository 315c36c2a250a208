"""Workflows, runs and approvals in the console, and on the desk."""

import json

import pytest
from django.utils import timezone
from django.utils.html import escape
from playwright.sync_api import expect

from apps.conversations import handoffs
from apps.conversations.inbound import CustomerDetails, start_conversation
from apps.desk import by_email, live
from apps.desk.hours import set_hours
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM, VISITOR
from apps.tenants.models import Role
from apps.tools.models import Run, Workflow
from apps.tools.templatetags.runs import revealed
from tests.desk.steps import said, say, send_emails
from tests.scripted import drafts, proposes
from tests.stack import chromium, screenshot, serious_violations
from tests.tools.steps import TOPIC, asking, decide, define, start, together, waiting
from tests.watching import watched_page

REFUNDED = "Order 1042 status: refunded."


@pytest.fixture
def asked(in_acme, model, shop):
    """The turn in which the agent proposed a refund, which now waits for staff."""
    model.serve(in_acme, "answer")
    shop.allow(in_acme, "refund_order", "needs_approval")
    proposal = proposes("shop/refund_order", order_id=1042, amount=10)
    model.will(
        draft=[proposes("shop/refund_order", order_id="x", amount=10), proposal, drafts((REFUNDED,) * 2)]
    )
    conversation = start_conversation("api", customer=CustomerDetails("c-1"), actor=SYSTEM)
    return say(conversation, "Refund 10 euros on order 1042.")


def pane_of(world, turn):
    return world.console_path(f"desk/conversations/{turn.conversation_id}/")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("10\u202e01\u202c", "10[U+202E]01[U+202C]"),
        ("a\u200b\U000e0041b", "a[U+200B U+E0041]b"),
        ("a\xa0b\tc\rd\u3164e\ufe0f\u2028", "a[U+00A0]b[U+0009]c[U+000D]d[U+3164]e[U+FE0F U+2028]"),
        ("שלום 日本語 é\n<b>", "שלום 日本語 é\n&lt;b&gt;"),
    ],
)
def test_invisible_characters_are_shown(text, shown):
    marked = revealed(text).replace('<mark dir="ltr" title="Invisible characters">', "[")
    assert marked.replace("</mark>", "]") == shown


def test_the_editor_names_the_fault_and_keeps_what_was_typed(in_acme):
    console, path = in_acme.console_as(Role.ADMIN), in_acme.console_path("tools/workflow/do/create/")
    blank = console.get(path).context["form"]
    example = {"name": "flow", **{name: blank[name].value() for name in ("steps", "input_schema")}}
    for steps, cause in [
        ('[{"kind":   "tool",', "This is not valid JSON"),
        ('[{"kind":   "tool", "name": "pay"}]', "Step 'pay', 'tool': Field required"),
        ("null", "The steps: Input should be a valid list"),
    ]:
        page = console.post(path, example | {"steps": steps}).text
        assert escape(cause) in page and escape(steps) in page

    page = console.post(path, example | {"offered": "on"}, follow=True).text
    assert "Refund this order?" in page and in_acme.api.get("/workflows/flow").json()["offered"]
    assert "already a workflow" in console.post(path, example).text

    edit = in_acme.console_path(f"tools/workflow/{Workflow.objects.get().id}/do/edit/")
    filled = console.get(edit).context["form"]
    assert json.loads(filled["steps"].value()) == json.loads(example["steps"]) and filled["offered"].value()
    console.post(edit, example)
    assert not in_acme.api.get("/workflows/flow").json()["offered"]


def test_support_staff_start_decide_cancel_and_resume(in_acme):
    hiding = asking("one", items="{{input.topic}}")
    define(in_acme, together(hiding, asking("two")), input_schema=TOPIC)
    console = in_acme.console_as(Role.AGENT)
    starting = in_acme.console_path(f"tools/workflow/{Workflow.objects.get().id}/do/start/")
    assert "JSON object" in console.post(starting, {"given": "[]"}).text
    form = {"given": '{"topic": "<b>\\u202e"}', "client_id": "a"}
    [timeline] = {console.post(starting, form).url for _ in range(2)}
    for path in (timeline, in_acme.console_path("approvals/")):
        page = console.get(path).text
        assert "&lt;b&gt;<mark" in page and "\u202e" not in page and page.count('value="approve"') == 2
    assert "Actions to decide<strong>2" in console.get(in_acme.console_path()).text
    assert 'name="decision"' not in in_acme.console_as(Role.VIEWER).get(timeline).text

    first = in_acme.console_path(f"approvals/{in_acme.api.get('/approvals').json()['items'][0]['id']}/")
    assert "no such decision" in console.post(first, {"decision": "maybe"}, follow=True).text
    page = console.post(
        first, {"decision": "approve", "note": "Seen it.", "on_timeline": 1}, follow=True
    ).text
    assert "Seen it." in page and "data-refresh" in page
    assert "no longer open" in console.post(first, {"decision": "reject"}, follow=True).text

    assert "data-refresh" not in console.post(timeline.replace("change", "do/cancel"), follow=True).text
    assert "Nothing waits" in console.get(in_acme.console_path("approvals/")).text
    console.post(timeline.replace("change", "do/resume"))
    assert waiting(in_acme)["step"] == "two"


def test_scopes_hold_in_the_console(in_acme):
    define(in_acme, asking(), name="zanzibarite")
    run, console = start(in_acme.api, "zanzibarite", scopes=["vip"]), in_acme.console_as(Role.AGENT)
    for path in ("tools/run/", "approvals/", ""):
        assert "zanzibarite" not in console.get(in_acme.console_path(path)).text
    assert console.get(in_acme.console_path(f"tools/run/{run['id']}/change/")).status_code == 404
    deciding = in_acme.console_path(f"approvals/{waiting(in_acme)['id']}/")
    assert console.post(deciding, {"decision": "approve"}).status_code == 404


def test_the_desk_shows_what_would_run_and_decides_it(in_acme, asked, shop, monkeypatch):
    console, pane = in_acme.console_as(Role.AGENT), pane_of(in_acme, asked)
    page, approval = console.get(pane).text, waiting(in_acme)
    for shown in ("<code>refund_order</code>", "&quot;c-1&quot;", "verified identity", "handoff rejects it"):
        assert shown in page
    assert (
        "agent is silent" not in page and "data-action" not in in_acme.console_as(Role.VIEWER).get(pane).text
    )
    assert "An action needs approval" in console.get(in_acme.console_path("desk/queue/")).text
    steps = in_acme.api.get(f"/turns/{asked.id}/explanation").json()["steps"]
    assert [step["run_id"] for step in steps if step["stage"] == "action"] == [None, approval["run_id"]]
    for listed in ("runs", "approvals"):
        assert in_acme.api.get(f"/{listed}?conversation_id={asked.conversation_id}").json()["count"] == 1
        assert in_acme.api.get(f"/{listed}?conversation_id={asked.id}").json()["count"] == 0

    pressed = {"action": "decide", "approval": approval["id"], "decision": "approve", "note": "Bell broken."}
    other = in_acme.console_path(f"desk/conversations/{start_conversation('api', actor=SYSTEM).id}/")
    assert console.post(other, pressed).status_code == 404
    handoffs.reply_as_staff(asked.conversation, "One moment.", actor=SYSTEM)
    assert "agent is silent" in console.get(pane).text
    assert "tell the customer" in console.post(pane, pressed).json()["notice"]
    assert console.post(pane, pressed).status_code == 409

    told = []
    monkeypatch.setattr(live, "publish", lambda group, event: told.append(event["conversation_id"]))
    drain("turns")
    page = console.get(pane).text
    assert str(asked.conversation_id) in told and shop.order(1042).refunded == 10
    assert "Bell broken." in page and "Succeeded" in page and "Needs approval" not in page


def test_a_note_survives_an_update_and_goes_with_the_decision(in_acme, asked, web):
    cookies = in_acme.console_as(Role.AGENT).cookies.items()
    with chromium() as browser, watched_page(browser) as page:
        page.context.add_cookies([{"name": name, "value": each.value, "url": web} for name, each in cookies])
        page.goto(web + in_acme.console_path(f"desk/?handoff={asked.handoff_id}"))
        card = page.get_by_role("region", name="Needs approval")
        card.get_by_label("A note for your team").fill("Bell broken.")
        page.get_by_role("button", name="Claim").click()
        expect(page.locator("#pane-header")).to_contain_text("Yours")
        assert not serious_violations(page)
        screenshot(page, "desk-approval")
        card.get_by_role("button", name="Reject").click()
        expect(card).to_have_count(0)
    [decided] = in_acme.api.get("/approvals").json()["items"]
    assert (decided["status"], decided["note"]) == ("rejected", "Bell broken.")


@pytest.mark.parametrize("ending", ["approve", "reject", "expire"])
def test_the_outcome_is_emailed_to_an_address_that_was_left(in_acme, asked, mailbox, ending):
    set_hours("UTC", {}, actor=SYSTEM)
    by_email.leave_email(asked.conversation, "customer@example.com", actor=VISITOR)
    if ending == "expire":
        Job.objects.update(due_at=timezone.now())
    else:
        decide(in_acme.api, waiting(in_acme), ending, note="For the team.")
    drain("turns")
    send_emails()
    _, outcome = said(asked.conversation, "assistant")
    [email] = mailbox.to("customer@example.com")
    assert email.get_content().startswith(outcome) and "For the team" not in email.get_content()
    queue = in_acme.console_as(Role.AGENT).get(in_acme.console_path("desk/queue/")).text
    assert ("Nobody approved an action in time" in queue) is (ending == "expire")
    assert (REFUNDED in outcome) is (Run.objects.get().status == "succeeded") is (ending == "approve")
