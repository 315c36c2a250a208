"""Adds backups of this release to samples/, which every later release must restore.

    .venv/bin/python -m tests.operations.backups.make_sample 0.2.0

Never change or remove a sample.
"""

import hashlib
import os
import sys
import tempfile
from pathlib import Path

from tenet.bootstrap import application
from tenet.local.output import report

SAMPLES = Path(__file__).with_name("samples")
SECRET_KEY = "a key for the sample backups only"
HOURS = "# Opening hours\n\nThe workshop in Zürich opens at nine on Saturdays.\n\tA tab, a \\ and \\N.\n"
API_KEY, PASSWORD, SEED = "tenet_" + "0" * 48, "a sample password", "A" * 32
ANSWERS = {
    "How long do I have to return a bike?": "within 30 days",
    "When does the workshop open on Saturdays?": "in Zürich opens at nine",
}


def furnish():
    from apps.inference.providers import add_provider
    from apps.tenants import lifecycle, users
    from apps.tenants.access import SYSTEM
    from tests.world import World

    for email in ("operator@example.com", "agent@example.com"):
        users.create_user(email, is_operator=email.startswith("operator"), actor=SYSTEM)
        users.set_password(users.find_user(email), PASSWORD)
    address = "https://models.invalid/v1"
    add_provider("house", "openai-compatible", base_url=address, credential="platform-key", actor=SYSTEM)
    World(lifecycle.create_tenant("garden")).learn("Roses are pruned in March.", title="Roses")
    shop, _ = lifecycle.create_tenant_with_key("shop", name="Bike shop", actor=SYSTEM)
    shop.api_keys.update(digest=hashlib.sha256(API_KEY.encode()).hexdigest())
    _add_agent(shop)
    with World(shop).enter():
        _configure(address)
        _knowledge_and_talk(World(shop))


def _configure(address):
    from apps.budgets.configuration import set_budget
    from apps.inference.providers import add_provider
    from apps.inference.routes import set_route
    from apps.prompts import changes
    from apps.prompts.content import Content
    from apps.tenants.access import SYSTEM
    from apps.webhooks.endpoints import add_webhook

    add_provider("own", "openai-compatible", base_url=address, credential="shop-key", actor=SYSTEM)
    set_route("chat", ["own/small"], actor=SYSTEM)
    set_budget("month", "tokens", 50_000, actor=SYSTEM)
    changes.publish(
        changes.create_prompt("greeter", Content(system="Be brief."), actor=SYSTEM), 1, actor=SYSTEM
    )
    add_webhook("https://receiver.invalid/", ["budget.*"], name="Alerts", actor=SYSTEM)


def _add_agent(shop):
    import base64

    from django_otp.oath import totp

    from apps.tenants import users
    from apps.tenants.access import SYSTEM
    from apps.tenants.login import factors
    from apps.tenants.models import Role

    agent = users.find_user("agent@example.com")
    factors.enrol(agent, SEED, f"{totp(base64.b32decode(SEED)):06}")
    users.set_member(shop, agent, Role.AGENT, actor=SYSTEM)


def _knowledge_and_talk(world):
    from django.core.files.base import ContentFile

    from apps.conversations import handoffs, inbound
    from apps.jobs.runner import drain
    from apps.sources.documents import put_file, put_text
    from apps.tenants.access import SYSTEM, Actor
    from apps.tenants.users import find_user
    from tests.operations.backups.asking import answer_to

    world.learn()
    put_file(ContentFile(HOURS.encode(), "hours.md"))
    drain()
    for question in ANSWERS:
        answer_to(question)
    conversation = inbound.start_conversation("api", customer=inbound.CustomerDetails("c-1"), actor=SYSTEM)
    inbound.post_message(conversation, "I want to talk to a person", actor=SYSTEM)
    drain()
    handoffs.reply_as_staff(conversation, "How can I help?", actor=Actor.of(find_user("agent@example.com")))
    drain()
    put_text("warranty", "Warranty", "Frames are covered for five years.")  # Its job is left waiting.


def main(name):
    folder = SAMPLES / name
    folder.mkdir()
    with tempfile.TemporaryDirectory() as home:
        for variable in ("DATABASE_URL", "REDIS_URL", "TENET_STORAGE_URL"):
            os.environ.pop(variable, None)
        os.environ.update(TENET_HOME=home, TENET_SECRET_KEY=SECRET_KEY)
        with application():
            from apps.operations.backups.making import back_up

            furnish()
            back_up(folder / "everything.zip", report=report)
            back_up(folder / "shop.zip", slug="shop", report=report)


if __name__ == "__main__":
    main(*sys.argv[1:])
