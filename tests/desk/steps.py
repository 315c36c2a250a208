"""What customers and staff do, for tests that run inside a tenant."""

import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from django.utils import timezone

from apps.common.errors import TenetError
from apps.conversations.inbound import CustomerDetails, post_message, start_conversation
from apps.conversations.models import Turn
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM, Actor
from apps.tenants.models import Role

ANSWERABLE = "How long do I have to return a bike?"
WANTS_PERSON = "Can I talk to a human?"


def post(conversation, text):
    return post_message(conversation, text, actor=SYSTEM)


def say(conversation, text):
    turn = post(conversation, text)
    drain("turns")
    return Turn.objects.get(id=turn.id)


def hand_off(*, scopes=(), **customer):
    conversation = start_conversation(
        "api", customer=CustomerDetails(**customer), scopes=scopes, actor=SYSTEM
    )
    return say(conversation, WANTS_PERSON).handoff


def agent(world, scopes=()):
    return Actor.of(world.member(Role.AGENT, scopes))


def said(conversation, role):
    return list(conversation.messages.filter(role=role).values_list("text", flat=True))


def send_emails():
    """Those that are waiting for their time too."""
    Job.objects.filter(kind__startswith="desk.").update(due_at=timezone.now())
    drain("sends")


def at_once(world, step, arguments):
    """Runs the step in a thread for each argument, and gives what each returned or raised."""
    start = threading.Barrier(len(arguments))

    def run(argument):
        start.wait()
        try:
            with world.enter():
                return step(argument)
        except TenetError as error:
            return error
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as threads:
        return list(threads.map(run, arguments))
