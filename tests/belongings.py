"""One of everything that a tenant can own, for the tests that go over every route and page."""

from importlib import import_module
from pathlib import Path

from django.utils import timezone

from apps.conversations.handoffs import reply_as_staff
from apps.conversations.inbound import CustomerDetails, post_message, start_conversation
from apps.jobs.models import Job
from apps.sources.approved import write_answer
from apps.sources.links import add_link
from apps.surfaces.models import Surface
from apps.tenants.access import SYSTEM
from apps.tenants.events import raise_event
from apps.tenants.keys import issue_key
from apps.tenants.models import Role

SECRET_WORD = "zanzibarite"
HOSTILE = f"<script>{SECRET_WORD}</script>"


def _of_other_apps():
    """An app's `tests/APP/belongings.py` has a `furnish(world)` of its own, which runs inside the tenant."""
    found = sorted(Path(__file__).parent.glob("*/belongings.py"))
    return [import_module(f"tests.{path.parent.name}.belongings") for path in found]


def furnish(world):
    """Returns the ids by the names that routes give them."""
    document = world.learn(f"Returns take 30 days. {HOSTILE}", title=HOSTILE)
    with world.enter():
        conversation = start_conversation("api", customer=CustomerDetails(name=HOSTILE), actor=SYSTEM)
        reply = reply_as_staff(conversation, HOSTILE, actor=SYSTEM)
        post_message(conversation, HOSTILE, actor=SYSTEM)
        job = Job.objects.create(
            tenant=world.tenant,
            kind="turn.run",
            queue="turns",
            error=HOSTILE,
            dead_at=timezone.now(),
            payload={"turn_id": str(conversation.turns.get().id)},
        )
        owned = {
            "document_id": document,
            "conversation_id": conversation,
            "message_id": reply,
            "answer_id": write_answer(HOSTILE, HOSTILE, actor=SYSTEM),
            "link_id": add_link("https://example.com/", HOSTILE, actor=SYSTEM),
            "handoff_id": conversation.handoffs.get(),
            "key_id": issue_key(HOSTILE, scopes=[HOSTILE], actor=SYSTEM).key,
            "member_id": world.member(Role.AGENT).memberships.get(),
            "surface_id": Surface.objects.get(kind="widget"),
            "job_id": job,
        }
        raise_event("test.happened", HOSTILE)
        named = {name: value for module in _of_other_apps() for name, value in module.furnish(world).items()}
    return {name: str(row.pk) for name, row in owned.items()} | named
