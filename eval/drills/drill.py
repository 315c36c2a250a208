"""One run: a tenant on a new stack, steady traffic, and each fault in turn."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

import click
import httpx

from apps.common.tenancy import enter_tenant
from apps.conversations.wording import Wording
from apps.tenants.access import SYSTEM
from apps.tenants.keys import issue_key
from apps.tenants.lifecycle import create_tenant
from eval.drills import outside, stored
from eval.drills.corpus import FACTS
from eval.drills.counting import ATTEMPTS, answering_at
from eval.drills.customers import ChatCustomer, Customer, RestCustomer, WidgetCustomer
from eval.drills.faults import FAULTS, REST, Scene
from eval.drills.records import Run, Strike
from eval.drills.stack import running_stack
from eval.drills.traffic import Traffic
from eval.drills.waiting import wait_until
from tenet.bootstrap import close_database

_SLUG = "drills"
_BUDGET_TOKENS = 10**12  # Enforced on every call, and never spent.


@dataclass(frozen=True)
class Pace:
    messages_a_second: float
    most_waiting: int
    provider_timeout: float
    outage_seconds: float
    sections: int


# More messages wait than a tenant has threads, an outage outlasts the wait for a connection, and the document
# takes several jobs.
FULL = Pace(messages_a_second=3.5, most_waiting=48, provider_timeout=30, outage_seconds=15, sections=120)
QUICK = Pace(messages_a_second=2, most_waiting=12, provider_timeout=3, outage_seconds=1, sections=50)


def drill(messages: int, pace: Pace, log: Path) -> Run:
    send_gate = outside.Gate()
    with (
        outside.stand_ins(send_gate) as (provider, bots),
        running_stack([provider.address, *(bot.address for bot in bots)], log) as stack,
        _client(f"{stack.url}/api/v1") as api,
        _client(stack.url) as web,
    ):
        tenant = create_tenant(_SLUG)
        with enter_tenant(tenant):
            api.headers["Authorization"] = f"Bearer {issue_key('Drills', actor=SYSTEM).secret}"
        widget = _furnish(api, provider, bots, pace)
        surfaces: dict[str, Callable[[int], Customer]] = {
            REST: lambda _: RestCustomer(api),
            "Widget": lambda _: WidgetCustomer(web, f"{_SLUG}/{widget}"),
            **{bot.name: partial(ChatCustomer, bot) for bot in bots},
        }
        traffic = Traffic(surfaces, per_second=pace.messages_a_second, most_waiting=pace.most_waiting)
        scene = Scene(stack, tenant, api, provider, send_gate, traffic, pace.outage_seconds, pace.sections)
        try:
            with traffic.flowing():
                strikes = _strike_in_turn(scene, messages)
            with enter_tenant(tenant):
                rest = stored.once_at_rest(api, scene.documents)
            wait_until(lambda: all(strike.mended_at is not None for strike in strikes))
        finally:
            close_database()
    arrivals = [arrival for bot in bots for arrival in bot.arrivals]
    return Run(traffic.exchanges, provider.calls, arrivals, strikes, rest, [each.value for each in Wording])


def _client(url: str) -> httpx.Client:
    return httpx.Client(base_url=url, timeout=90, limits=httpx.Limits(max_connections=None), trust_env=False)


def _furnish(api: httpx.Client, provider: outside.Provider, bots: Sequence[outside.Bot], pace: Pace) -> str:
    """Returns the widget's id."""

    def post(path: str, **body: Any) -> Any:
        return api.post(path, json=body).raise_for_status().json()

    for fact in FACTS:
        post("/documents", external_id=fact.title, title=fact.title, text=fact.sentence)
    post("/providers", name="stand-in", kind="openai-compatible", base_url=f"http://{provider.address}/v1")
    route = {"models": ["stand-in/small"], "timeout_seconds": pace.provider_timeout, "retries": ATTEMPTS - 1}
    api.put("/routes/answer", json=route).raise_for_status()
    post("/budgets", period="month", tokens=_BUDGET_TOKENS, mode="reject")
    for bot in bots:
        post("/surfaces", kind="telegram", name=bot.name, rollout="live", **bot.fields())
    is_indexed = wait_until(lambda: api.get("/documents?status=ready").json()["count"] == len(FACTS))
    if not (is_indexed and wait_until(lambda: all(bot.is_connected() for bot in bots))):
        raise click.ClickException("The articles were not indexed, or the bots did not connect.")
    return str(post("/surfaces", kind="widget", name="Widget", rollout="live")["id"])


def _strike_in_turn(scene: Scene, messages: int) -> list[Strike]:
    """Spread over the messages. A run with few of them goes on until every fault has struck."""
    exchanges, strikes = scene.traffic.exchanges, []

    def wait_until_sent(count: float) -> None:
        while len(exchanges) < count:
            time.sleep(0.1)

    for number, fault in enumerate(FAULTS):
        wait_until_sent(messages * (number + 0.5) / len(FAULTS))
        scene.traffic.catch_up()
        with fault(scene) as strike:
            strikes.append(strike)
            click.echo(f"{time.strftime('%X')}, after {len(exchanges)} messages: {strike.name}", err=True)
            if not wait_until(lambda: answering_at(exchanges, strikes[-1].at) < inf, every=0.25):
                return strikes
    wait_until_sent(messages)
    return strikes
