"""One person who writes too much."""

import pytest

from apps.common.broker import broker
from apps.conversations.models import Turn
from apps.conversations.questions import question_of
from apps.jobs.runner import drain
from tests.platforms.common import ANSWER, QUESTION, Connected

NOTICE = "That is a lot at once: the limit is 2 messages a minute. Please wait, then ask again."


@pytest.fixture
def bot(in_acme, fake, web, settings):
    settings.TENET_PUBLIC_URL, settings.TENET_ALLOW_HOSTS = web, fake.addresses
    settings.TENET_SENDER_MESSAGES_PER_MINUTE = 2
    fake.lift_limits()
    surface = Connected(in_acme, fake, wait=False, limits={"chat": 100})
    drain()
    return surface


def endings():
    drain()
    return list(Turn.objects.order_by("created_at").values_list("result", "reason"))


def test_past_the_cap_a_message_is_kept_and_starts_no_turn_and_its_sender_is_told_once(bot, fake, acme):
    acme.learn()
    for text in ("Hello", QUESTION, "Three", "Four"):
        fake.say(text)
        drain("sends")
    fake.say("Five", room=1)
    drain("sends")
    fake.say("Hello", user=2)

    too_fast = [("silent", "rate_limited")] * 3
    assert endings() == [("silent", "superseded"), ("answered", ""), *too_fast, ("smalltalk", "")]
    notice, reply = (each.text for each in fake.seen())
    assert notice == NOTICE and ANSWER in reply

    broker().delete(*broker().keys("rate.*"))  # As when the minute ends.
    fake.say(QUESTION)
    assert endings()[-1] == ("answered", "")
    asked = question_of(Turn.objects.latest("created_at"))
    assert "Three" not in str(asked) and ANSWER in str(asked.history)


def test_staff_who_have_taken_over_get_every_message(bot, fake, acme):
    fake.say("/human")
    drain()
    acme.api.post(f"/handoffs/{bot.handoffs()[0]['id']}/reply", {"text": "I am here."})
    for text in ("Two", "Three", "Four"):
        fake.say(text)

    assert endings()[1:] == [("with_staff", "")] * 3
    assert NOTICE not in [each.text for each in fake.seen()]
