"""A word of their own goes in by every way that there is, and after erasure it is looked for everywhere."""

import json
from dataclasses import dataclass
from uuid import UUID

import pytest
from django.apps import apps

from apps.budgets.ledger import reconcile
from apps.common.broker import broker
from apps.conversations.models import Conversation
from apps.desk.hours import set_hours
from apps.evals.models import CaseRun
from apps.gaps.models import Gap
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM
from apps.tenants.models import Role
from tests.customer_data import places
from tests.customer_data.conftest import CANNOT_ANSWER
from tests.customer_data.steps import archive_traces, erase, everything, export, places_with
from tests.desk.steps import WANTS_PERSON
from tests.evals.testing import QUOTE, made, upload
from tests.helpdesks.zendesk.fake import USERS, zendesk
from tests.loopback import Reply, serving
from tests.platforms.common import Connected
from tests.scripted import drafts, proposes
from tests.surfaces.telegram.fake import telegram
from tests.surfaces.visitors import Visitor, Widget
from tests.tools.steps import TOPIC, asking, define, prompting, publish_echo, start


@dataclass
class Somebody:
    word: str
    chat_id: int
    unanswerable: str

    @property
    def external_id(self):
        return f"{self.word}-7"

    @property
    def email(self):
        return f"{self.word}@example.org"


LEAVING = Somebody("quorzak", 48151623, "Do you sell quorzak kayaks in Norway?")
STAYING = Somebody("blivnop", 31415926, "Can blivnop pay with a cheque?")


class Shop:
    """Acme on every kind of surface, and all that its customers and staff can do."""

    def __init__(self, world, model, bot, desk):
        self.world, self.api, self.model, self.bot, self.desk = world, world.api, model, bot, desk
        self.widget = Widget(world)

    def write(self, conversation, text):
        """With an idempotency key, whose record keeps the response."""
        body, key = {"text": text, "wait": False}, {"Idempotency-Key": f"{conversation} {text}"}
        path = f"/api/v1/conversations/{conversation}/messages"
        turn = made(self.api.client.post(path, body, content_type="application/json", headers=key))
        drain()
        return turn

    def begin(self, who):
        customer = {"external_id": who.external_id, "name": who.word.title(), "email": who.email}
        return made(self.api.post("/conversations", {"customer": customer}))["id"]

    def converse(self, who):
        self.model.will(draft=drafts((QUOTE, QUOTE)))
        conversation = self.begin(who)
        path = f"/conversations/{conversation}"
        turn = self.write(conversation, f"My bike is named {who.word}. How long do I have to return it?")
        reply = self.api.get(f"{path}/messages").json()["items"][-1]
        made(self.api.call("PUT", f"{path}/messages/{reply['id']}/thumb", {"helpful": True}))
        made(self.api.call("PUT", f"{path}/rating", {"rating": 5, "comment": f"Thanks from {who.word}"}))
        self.model.will(draft=CANNOT_ANSWER)
        self.write(conversation, who.unanswerable)
        made(self.api.call("PUT", f"{path}/reply-email", {"email": who.email}))
        made(self.api.post(f"{path}/notes", {"text": f"{who.word} has rung twice."}))
        staff = made(self.api.post(f"{path}/reply", {"text": f"Not yet, {who.word}, but we may next year."}))
        made(self.api.post(f"{path}/messages/{staff['id']}/approved-answer"))
        drain()
        return conversation, turn["id"]

    def copy_as_staff(self, who, conversation, turn_id):
        question = who.unanswerable
        gap = Gap.objects.get(questions__wording__contains=who.word)
        made(self.api.post(f"/gaps/{gap.id}/answer", {"answer": "Sadly we cannot.", "question": question}))
        case_set = made(self.api.post("/test-sets", {"name": f"Set {CaseRun.objects.count()}"}))["id"]
        made(self.api.post(f"/conversations/{conversation}/test-case?set_id={case_set}"))
        first = made(self.api.post(f"/test-sets/{case_set}/runs"))
        drain()
        made(self.api.post(f"/test-sets/{case_set}/runs", {"baseline_id": first["id"]}))
        made(upload(self.world, "/replays", f"question\n{question}"))
        console = self.world.console_as(Role.ADMIN)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("apps.conversations.inbound.wait_for_notice", lambda _: drain("turns"))
            again = self.world.console_path(f"playground/?again={turn_id}")
            asked = console.get(again).context["form"].initial["question"]
            assert console.post(again, {"question": asked}).status_code == 302
        drain()

    def act(self, who):
        self.model.will(draft=[proposes("workflows/flow", topic=f"{who.word} saddle"), CANNOT_ANSWER])
        self.write(self.begin(who), f"Please order a {who.word} saddle for my bike.")
        start(self.api, input={"topic": f"{who.word} newsletter"}, customer_id=who.external_id)
        drain()
        self.model.will(draft=CANNOT_ANSWER)

    def call_a_model(self, who):
        body = {
            "messages": [{"role": "user", "content": f"Greet {who.word}, call {len(self.model.calls())}."}],
            "metadata": {"user": who.external_id},
            "temperature": 0,
        }
        key = {"Idempotency-Key": str(len(self.model.calls()))}
        made(self.api.client.post("/api/v1/chat", body, content_type="application/json", headers=key))

    def visit_anonymously(self, who):
        """The reply is held as a draft."""
        self.widget.change(rollout="draft_only")
        self.model.will(draft=drafts((QUOTE, QUOTE)))
        visitor = Visitor(self.widget)
        visitor.say(f"I am {who.word}. How long do I have to return a bike?")
        assert visitor.send("email", address=who.email)["email"] == who.email
        self.model.will(draft=CANNOT_ANSWER)

    def open_a_ticket(self, who):
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(USERS, "customer", USERS["customer"] | {"name": who.word, "email": who.email})
            self.desk.opened(f"From {who.word}", f"{WANTS_PERSON} It is {who.word} here.")
            drain()

    def chat(self, who):
        """Directly, with a reply that fails and a message that is too long, and in a group."""
        self.bot.blocked.add(str(who.chat_id))
        self.bot.say(f"{WANTS_PERSON} Regards, {who.word}", user=who.chat_id, attachment=f"{who.word}.png")
        self.bot.say("x" * 16_001, user=who.chat_id)
        self.bot.say(f"{WANTS_PERSON} {who.word} asks in the group", user=who.chat_id, room=1)
        drain()

    def do_everything(self, who):
        conversation, turn_id = self.converse(who)
        self.copy_as_staff(who, conversation, turn_id)
        self.act(who)
        self.call_a_model(who)
        self.visit_anonymously(who)
        self.open_a_ticket(who)
        self.chat(who)


@pytest.fixture
def shop(routed, model, mailbox, web, settings):
    def echo(request):
        return Reply(request.json)

    with telegram() as bot, zendesk() as desk, serving(echo) as receiver:
        settings.TENET_PUBLIC_URL = web
        settings.TENET_ALLOW_HOSTS += [*bot.addresses, *desk.addresses, receiver.address]
        bot.lift_limits()
        Connected(routed, bot, wait=False, limits={"chat": 100})
        help_desk = Connected(routed, desk, wait=False, open_tickets=False)
        drain()
        desk.attach(help_desk.surface)
        made(routed.api.post("/webhooks", {"url": receiver.url, "events": ["feedback.*", "customer.*"]}))
        routed.member(Role.AGENT)
        set_hours("UTC", {}, actor=SYSTEM)
        publish_echo(routed)
        define(routed, prompting("write"), asking(), input_schema=TOPIC, offered=True)
        yield Shop(routed, model, bot, desk)


def figures(api):
    """An outcome that was still open is settled as its conversation goes."""
    dashboard = api.get("/dashboard").json()
    totals = {name: dashboard[name] for name in ("handoff_reasons", "ratings", "budgets")}
    settling = ("open", "abandoned", "resolved_assumed", "resolution_rate", "usd_per_resolution")
    counts = {name: value for name, value in dashboard["total"].items() if name not in settling}
    return totals, counts, api.get("/usage").json()


def rows_by_table():
    return {label: set(apps.get_model(label).objects.values_list("pk", flat=True)) for label in places.ERASED}


def test_nothing_of_an_erased_customer_is_left_and_nothing_of_anothers_goes(shop, acme, neighbour, model):
    with neighbour.enter():
        model.serve(neighbour)
        next_door = Shop(neighbour, model, None, None)
        next_door.write(next_door.begin(LEAVING), f"{WANTS_PERSON} {LEAVING.word}")
        next_door.call_a_model(LEAVING)
        archive_traces()
    made(acme.api.post("/budgets", {"period": "day", "usd": 100}))
    for who in (LEAVING, STAYING):
        shop.do_everything(who)
    archive_traces()
    for who in (LEAVING, STAYING):
        shop.call_a_model(who)
        shop.write(shop.begin(who), f"Is there a warranty on a bike for {who.word}?")
    for who in (LEAVING, STAYING):
        shop.bot.say(f"No worker has read this yet, says {who.word}", user=who.chat_id)
    markers, kept = (LEAVING.word, str(LEAVING.chat_id)), (STAYING.word, str(STAYING.chat_id))
    assert places_with(acme.tenant, *markers) >= {
        *("file", "inference_trace", "inference_cachedreply", "inference_idempotentrequest"),
        *("desk_emailedreply", "memory_memory", "gaps_gap", "tools_step"),
        *("evals_caserun", "evals_caseresult", "sources_term", "surfaces_receivedevent", "surfaces_send"),
    }
    requests = [{"email": LEAVING.email.upper()}, {"external_id": f"telegram:{LEAVING.chat_id}"}]
    theirs = json.dumps([export(acme.api, **which) for which in requests])
    assert not [other for other in (*kept, "@example.com") if other in theirs]
    for said in (
        *("named", "Thanks from", "rung twice", "next year", "saddle", "newsletter", "Greet"),
        *("I am quorzak", "It is quorzak", "quorzak.png", "in the group", "Sadly", "warranty"),
    ):
        assert said in theirs
    others = export(acme.api, email=STAYING.email) | {"exported_at": None}
    before, rows, where_others_are = figures(acme.api), rows_by_table(), places_with(acme.tenant, *kept)
    theirs_next_door = {k: v for k, v in everything(neighbour.tenant).items() if k.startswith(("t_", "file"))}
    ids = [str(each.id) for each in Conversation.objects.filter(messages__text__contains=LEAVING.word)]

    receipts = [erase(acme, **which) for which in requests]

    assert places_with(acme.tenant, *markers) == set()
    hints = [key for each in ids for form in (each, UUID(each).hex) for key in broker().keys(f"*{form}*")]
    assert -1 not in map(broker().ttl, hints)  # They expire.
    assert places_with(acme.tenant, *ids) <= {"tenants_auditevent", "jobs_job", "redis"}
    assert {label for label, left in rows_by_table().items() if rows[label] <= left} == set()
    assert [receipt["removed"]["conversations"] for receipt in receipts] == [5, 2]
    assert all(receipts[0]["removed"].values())
    assert places_with(acme.tenant, *kept) == where_others_are - {"inference_cachedreply"}
    assert export(acme.api, email=STAYING.email) | {"exported_at": None} == others
    assert theirs_next_door.items() <= everything(neighbour.tenant).items()
    assert figures(acme.api) == before and reconcile() == []
    # What was waiting to be done must not bring them back, nor fail for want of them.
    drain()
    assert places_with(acme.tenant, *markers) == set()
    assert {each["kind"] for each in acme.api.get("/dead-letters").json()["items"]} <= {"surface.send"}
    assert acme.api.get("/approved-answers?status=draft").json()["count"] == 2  # Theirs lost its question.
    for run in CaseRun.objects.all():
        page = acme.console_path(f"evals/caserun/{run.id}/change/")
        assert acme.console_as(Role.ADMIN).get(page).status_code == 200


def test_every_table_has_been_considered():
    """If this fails for a new table that can hold a customer's data, erasure and the test above need it."""
    kinds = [places.ERASED, places.EMPTIED, places.ONLY_IDS_AND_SUMS, places.THE_TENANTS_OWN]
    tables = {model._meta.label: model for model in apps.get_models() if not model._meta.proxy}
    assert tables.keys() == set().union(*kinds)
    for label in tables.keys() - places.ERASED:
        leads_to = {
            field.related_model._meta.label for field in tables[label]._meta.fields if field.is_relation
        }
        assert not [each for each in leads_to & places.ERASED if not each.startswith("sources.")], label
