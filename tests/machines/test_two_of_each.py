"""The tests share one cluster. The last two stop some of it."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import psutil
import pytest
from django.db.models.functions import Now

from apps.budgets.models import LedgerEntry
from apps.budgets.spending import LAPSE, Amount, reconcile, reserve
from apps.common.broker import broker
from apps.conversations.turn import RUN_TURN
from apps.jobs.daily import DAILY
from apps.jobs.models import Job, StandingJob
from apps.sources.models.sync import SyncRun
from apps.sources.sync.runs import SYNC_DUE
from apps.surfaces.bridge.sending import SEND
from apps.tenants.models import Tenant
from tenet.local.roles import SUPERVISED_DRAIN_SECONDS
from tests.fixtures import start_afresh
from tests.loopback import plain_http, serving
from tests.machines.cluster import VISITOR_MESSAGES, is_ready, query, running_cluster
from tests.platforms.common import ANSWER, QUESTION
from tests.scripted import Says, ScriptedModel, drafts
from tests.surfaces.telegram.fake import telegram
from tests.sync.places import Site, page
from tests.world import RETURNS, World, eventually

HELLO = {"messages": [{"role": "user", "content": "Hi"}]}


@pytest.fixture(scope="module")
def cluster(services, tmp_path_factory):
    try:
        with running_cluster(tmp_path_factory.mktemp("cluster")) as running:
            yield running
    finally:
        start_afresh()


@pytest.fixture
def shop(cluster):
    world = cluster.new_tenant()
    with world.http:
        yield world


@pytest.fixture
def model(cluster, shop):
    scripted = ScriptedModel()
    with serving(scripted.respond, port=cluster.model_port) as scripted.server:
        post(shop, "/documents", external_id="returns", title="Returns", text=RETURNS)
        post(shop, "/providers", name="fake", kind="openai-compatible", base_url=scripted.url)
        for feature in ("answer", "chat"):
            route = {"models": ["fake/small"], "timeout_seconds": 120, "retries": 0}
            shop.http.put(f"/routes/{feature}", json=route).raise_for_status()
        eventually(lambda: shop.http.get("/documents?status=ready").json()["count"])
        yield scripted
        scripted.release.set()


@pytest.fixture
def bot(cluster, shop):
    with telegram("polling", port=cluster.outside_port) as fake:
        surface = post(shop, "/surfaces", kind="telegram", name="Bot", **fake.fields())
        fake.attach(surface)
        yield fake
        shop.http.delete(f"/surfaces/{surface['id']}").raise_for_status()
        eventually(lambda: fake.requests["getWebhookInfo"] and not StandingJob.objects.exists())


def post(world, path, **body):
    return world.http.post(path, json=body).raise_for_status().json()


def processes_in(claims):
    return {process for _, process in claims}


def test_scheduled_work_happens_once(cluster, shop):
    acme, site = World(Tenant.objects.get(slug="acme")), Site()  # It was there when the schedulers started.
    daily = Job.objects.filter(tenant=acme.tenant, kind__in=[kind.name for kind in DAILY])
    assert Counter(daily.values_list("kind", flat=True)) == {kind.name: 1 for kind in DAILY}
    site.pages = {"/": page("Hours", "We open at nine.")}
    with serving(site.respond, port=cluster.outside_port) as site.server, shop.enter():
        post(shop, "/sources", address=site.server.url)
        finished = SyncRun.objects.exclude(finished_at=None)
        eventually(finished.exists)
        hold = reserve("chat", Amount(100, None), seconds=600)
        timers = Job.objects.filter(tenant=shop.tenant, kind__in=[SYNC_DUE.name, LAPSE.name]) | daily
        ids = list(timers.values_list("id", flat=True))

        timers.update(due_at=Now())  # Only the schedulers can notice.

        eventually(lambda: finished.count() > 1 and not Job.objects.filter(id__in=ids).exists())
        assert (SyncRun.objects.count(), site.asked.count("/")) == (2, 2)
        assert [entry.id for entry in LedgerEntry.objects.all()] == [hold.id]
    assert len(ids) == len(DAILY) + 2
    assert sorted(job for (job,) in query("SELECT job FROM claims WHERE job = ANY(%s)", ids)) == sorted(ids)


def test_chats_keep_their_order_and_the_platforms_limits(cluster, shop, bot):
    chats, written = range(1, 9), [f"Thanks{'!' * number}" for number in range(3)]

    bot.flood([bot.message(text, user=user) for text in written for user in chats])

    def conversations():
        found = shop.http.get("/conversations").json()["items"]
        return {each["customer"]["external_id"]: f"/conversations/{each['id']}" for each in found}

    def said(path, *roles):
        stored = shop.http.get(f"{path}/messages").json()["items"]
        return [each["text"] for each in stored if each["role"] in roles]

    eventually(lambda: len(cluster.claims(shop, RUN_TURN.name)) == len(chats) * len(written))
    paths = conversations()
    for number, web in zip(range(3), cycle(cluster.webs)):
        for path in paths.values():
            post(shop, f"{web}/api/v1{path}/reply", text=f"Reply {number}")
    eventually(lambda: all("Reply 2" in "".join(each.text for each in bot.seen(user=n)) for n in chats))

    assert not bot.violations and bot.most_polls_at_once == 1
    for user in chats:
        path = paths[f"telegram:{user}"]
        replies = zip(said(path, "assistant", "staff"), bot.seen(user=user), strict=True)
        assert said(path, "user") == written and all(reply in seen.text for reply, seen in replies)
    assert processes_in(cluster.claims(shop, SEND.name)) == {"sends-0", "sends-1"}
    assert processes_in(cluster.claims(shop, RUN_TURN.name)) == {"turns-0", "turns-1"}


def test_a_visitors_limit_holds_across_web_processes(cluster, shop):
    path = f"/widget/{shop.tenant.slug}/{post(shop, '/surfaces', kind='widget', name='Shop')['id']}"
    token = plain_http.post(cluster.webs[0] + path, json={"type": "sync"}).json()["token"]

    def say(web):
        frame = {"type": "message", "text": "Hello", "token": token}
        return plain_http.post(web + path, json=frame, timeout=120).status_code

    with ThreadPoolExecutor(12) as threads:
        assert Counter(threads.map(say, cluster.webs * 6)) == {
            200: VISITOR_MESSAGES,
            429: 12 - VISITOR_MESSAGES,
        }


def test_one_budget_holds_for_every_web_process_and_worker(cluster, shop, model):
    def until_released(body):
        model.release.wait(240)
        return Says([json.dumps(drafts(action="handoff")(body))])

    # Each call holds about 3,000 tokens, and none ends until all have been let in or refused.
    model.will(chat=until_released, draft=until_released)
    budget = f"/budgets/{post(shop, '/budgets', period='month', tokens=14_000, mode='reject')['id']}"
    chat, ask = ("chat", HELLO | {"max_tokens": 3000}), ("ask", {"question": QUESTION})
    with ThreadPoolExecutor(12) as threads:
        asked = [
            threads.submit(shop.http.post, f"{web}/api/v1/{path}", json=body)
            for web in cluster.webs
            for path, body in (chat, ask) * 3
        ]
        eventually(lambda: sum(each.done() for each in asked) + len(model.calls()) == len(asked))
        held = shop.http.get(budget).json()["held"]
        model.release.set()

    assert len(model.calls()) == 4 and 4 * 2800 < held <= 14_000
    assert {each.result().status_code for each in asked} <= {200, 429}
    after = shop.http.get(budget).json()
    assert (after["spent"], after["held"]) == (4 * 30, 0)
    with shop.enter():
        assert reconcile() == []


def test_their_connections_fit_in_postgresqls_default(cluster):
    """Each pool has grown as far as the tests above have pushed it."""
    held = dict(query("SELECT application_name, count(*) FROM pg_stat_activity GROUP BY 1"))
    limits = {name: 12 if name.startswith(("web", "turns", "sends")) else 4 for name in cluster.processes}

    assert all(1 <= held[name] <= limit for name, limit in limits.items())
    assert sum(limits.values()) <= 100 - 3  # It keeps three for superusers.


def test_each_process_goes_on_touching_its_alive_file(cluster):
    files = list(cluster.folder.glob("*.alive"))
    for file in files:
        file.unlink()

    eventually(lambda: all(file.exists() for file in files))

    assert len(files) == 10


def test_a_gateway_that_is_stopped_gives_its_connections_up_at_once(cluster, bot):
    gateways, holder = [cluster.processes[f"gateway-{n}"] for n in (0, 1)], StandingJob.objects.get().holder
    [stopped] = eventually(lambda: [each for each in gateways if talks_to(each, cluster.outside_port)])

    stopped.terminate()

    assert stopped.wait() == 0 and StandingJob.objects.get().holder != holder
    bot.say("Hello")
    assert len(bot.wait_for(1)) == 1


def talks_to(process, port):
    return any(
        each.raddr and each.raddr.port == port for each in psutil.Process(process.pid).net_connections()
    )


def test_a_web_process_and_a_worker_finish_what_they_have_and_take_no_more(cluster, shop, model):
    def wait():
        model.release.wait(240)

    model.will(
        chat=Says(["One. ", wait, "Two."]), draft=lambda body: wait() or drafts((ANSWER, ANSWER))(body)
    )
    api = f"{cluster.webs[0]}/api/v1"
    with ThreadPoolExecutor(2) as threads:
        turn = threads.submit(post, shop, f"{api}/ask", question=QUESTION)
        stream = threads.submit(shop.http.post, f"{api}/chat", json=HELLO | {"stream": True})
        eventually(lambda: len(model.calls()) == 2)
        [(job, worker)] = cluster.claims(shop, RUN_TURN.name)
        stopping = [cluster.processes[name] for name in ("web-0", worker)]

        for process in stopping:
            process.terminate()

        eventually(lambda: is_ready(cluster.webs[0]) is None and broker().zcard("workers.turns") == 1)
        assert [post(shop, "/ask", question="Hello")["result"] for _ in range(4)] == ["smalltalk"] * 4
        time.sleep(SUPERVISED_DRAIN_SECONDS)  # Under `tenet up`, they would have been cut off by now.
        assert [process.poll() for process in stopping] == [None, None]
        model.release.set()

    assert ANSWER in turn.result()["text"] and len(model.calls("draft")) == 1
    assert "event: done" in stream.result().text and "Two." in stream.result().text
    assert [process.wait() for process in stopping] == [0, 0]
    claims = cluster.claims(shop, RUN_TURN.name)
    assert [claim for claim in claims if job in claim or worker in claim] == [(job, worker)]
