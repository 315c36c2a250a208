"""Conversations whose turns end as a test says, with no model."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from apps.conversations import transcript
from apps.conversations.inbound import post_message, start_conversation
from apps.conversations.models import Conversation
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.outcomes.models import Outcome
from apps.tenants.access import SYSTEM
from apps.tenants.models import Event


def start(**options):
    return start_conversation("api", actor=SYSTEM, **options)


@transaction.atomic
def exchange(conversation, text="How long do returns take?", *, result="answered", verdicts=(True,), ms=500):
    """Returns the reply."""
    turn = post_message(conversation, text, actor=SYSTEM)
    Job.objects.filter(kind="turn.run").delete()
    turn.reply = transcript.append(turn.conversation, "assistant", "30 days.")
    turn.stages = [{"stage": "draft"}, *({"stage": "verify", "supported": each} for each in verdicts)]
    turn.created_at = timezone.now() - timedelta(milliseconds=ms)
    conversation.turns.exclude(id=turn.id).update(created_at=F("created_at") - timedelta(milliseconds=ms))
    transcript.finish(turn, result)
    return turn.reply


def say(conversation, text):
    """Through the real turn."""
    turn = post_message(conversation, text, actor=SYSTEM)
    drain("turns")
    turn.refresh_from_db()
    return turn


def wait(**time):
    Conversation.objects.update(updated_at=F("updated_at") - timedelta(**time))
    Job.objects.filter(kind="outcomes.settle").update(due_at=timezone.now())
    drain("sends")


def outcome(conversation):
    found = Outcome.objects.get(conversation=conversation)
    return found.resolution or found.status


def events(prefix="outcome."):
    found = Event.objects.filter(name__startswith=prefix).order_by("id")
    return [event.name.removeprefix(prefix) for event in found]
