import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from apps.conversations import answering
from apps.conversations import turn as turn_module
from apps.conversations.decisions import SendAnswer, SendSmalltalk
from apps.conversations.handoffs import close_handoff, reply_as_staff
from apps.conversations.inbound import post_message, start_conversation, wait_for
from apps.conversations.models import Handoff, Message, Turn
from apps.conversations.questions import question_of
from apps.conversations.wording import Wording
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.sources.documents import change_document, delete_document, put_text
from apps.tenants.access import SYSTEM
from apps.verification.values import Draft

ANSWERABLE = "How long do I have to return a bike?"
UNANSWERABLE = "Who won the world cup in 1998?"


@pytest.fixture
def document(in_acme):
    return in_acme.learn()


@pytest.fixture
def conversation(document):
    return start_conversation("api", actor=SYSTEM)


def post(conversation, text, **options):
    return post_message(conversation, text, actor=SYSTEM, **options)


def finished(turn):
    for _ in range(turn_module.RUN_TURN.max_attempts):
        Job.objects.update(due_at=timezone.now())
        drain("turns")
    return Turn.objects.get(id=turn.id)


def say(conversation, text):
    return finished(post(conversation, text))


def agent_texts():
    return list(Message.objects.filter(role="assistant").values_list("text", flat=True))


@pytest.fixture
def while_drafting(monkeypatch):
    """Lets a test act, or change the draft, between the real answerer and the real verifier."""
    real = answering.draft_answer

    def install(step):
        def draft(*arguments, **options):
            answer = real(*arguments, **options)
            return step(answer) or answer

        monkeypatch.setattr(answering, "draft_answer", draft)

    return install


def test_an_answer_cites_the_documents_own_words(conversation, document):
    turn = say(conversation, ANSWERABLE)
    assert turn.result == "answered"
    assert "30 days" in turn.reply.text and "Refunds reach" not in turn.reply.text
    numbers = {int(number) for number in re.findall(r"\[(\d+)\]", turn.reply.text)}
    assert numbers == {citation["number"] for citation in turn.reply.citations} != set()
    assert all(citation["quote"] in document.text for citation in turn.reply.citations)
    assert [stage["stage"] for stage in turn.stages] == ["screen", "intent", "retrieve", "draft", "verify"]


def test_small_talk_skips_retrieval(conversation):
    turn = say(conversation, "Hello!")
    assert (turn.result, turn.reply.text) == ("smalltalk", str(Wording.GREETING))
    assert [stage["stage"] for stage in turn.stages] == ["screen", "intent"]


@pytest.mark.parametrize(
    ("text", "reason"), [(UNANSWERABLE, "no_answer"), ("Can I talk to a human?", "requested")]
)
def test_a_handoff_tells_the_customer_once(conversation, text, reason):
    first = say(conversation, text)
    second = say(conversation, text)
    assert (first.result, first.handoff.reason) == ("handed_off", reason)
    assert second.handoff == first.handoff == Handoff.objects.get()
    assert agent_texts().count(first.reply.text) == 1


def test_the_agent_answers_while_a_handoff_waits_and_after_it_closes(conversation):
    handoff = say(conversation, "I want a person").handoff
    assert say(conversation, ANSWERABLE).result == "answered"
    reply_as_staff(conversation, "I'm here.", actor=SYSTEM)
    assert say(conversation, ANSWERABLE).result == "with_staff"
    close_handoff(handoff, actor=SYSTEM)
    assert say(conversation, "How long do refunds take to reach my card?").result == "answered"
    assert Handoff.objects.count() == 1


def test_an_unsupported_draft_is_never_sent(conversation, while_drafting):
    def exaggerate(answer):
        changed = [replace(said, text=said.text.replace("30", "90")) for said in answer.draft.sentences]
        return replace(answer, draft=Draft(tuple(changed)))

    while_drafting(exaggerate)
    turn = say(conversation, ANSWERABLE)
    assert (turn.result, turn.reason) == ("handed_off", "unsupported")
    assert agent_texts() == [str(Wording.NO_ANSWER)]


@pytest.mark.parametrize(
    "decision", [lambda: SendAnswer("You have 90 days.", ()), lambda: SendSmalltalk("90 days")]
)
def test_a_bare_string_cannot_be_a_reply(decision):
    with pytest.raises(TypeError):
        decision()


def test_a_turn_that_keeps_failing_ends_in_a_handoff(conversation, while_drafting):
    while_drafting(lambda answer: 1 / 0)
    turn = say(conversation, ANSWERABLE)
    assert (turn.result, turn.reason) == ("handed_off", "error")
    assert agent_texts() == [str(Wording.TROUBLE)]
    assert Job.objects.get(kind="turn.run").dead_at


@pytest.mark.parametrize("finish", [finished, wait_for])
def test_a_turn_past_its_deadline_is_handed_off_with_or_without_a_worker(conversation, finish):
    post(conversation, ANSWERABLE)
    Turn.objects.update(deadline=timezone.now() - timedelta(seconds=1))
    assert finish(Turn.objects.get()).reason == "timeout"
    drain()
    assert agent_texts() == [str(Wording.TROUBLE)]


def test_a_turn_that_runs_twice_replies_once(conversation, while_drafting):
    turn = post(conversation, ANSWERABLE)
    again = [lambda: turn_module.run_turn(str(turn.id))]
    while_drafting(lambda answer: again and again.pop()())
    assert finished(turn).result == "answered"
    assert len(agent_texts()) == 1


def test_staff_stepping_in_silences_a_running_turn(conversation, while_drafting):
    while_drafting(lambda answer: reply_as_staff(conversation, "Let me check.", actor=SYSTEM) and None)
    assert say(conversation, ANSWERABLE).result == "with_staff"
    assert agent_texts() == []


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda document: delete_document(document, actor=SYSTEM),
        lambda document: change_document(document, url="", scopes=["staff"], actor=SYSTEM),
        lambda document: put_text(document.external_id, "Returns", "We take no returns."),
    ],
)
def test_words_withdrawn_during_a_turn_are_not_sent(conversation, document, while_drafting, withdraw):
    once = [withdraw]
    while_drafting(lambda answer: once and once.pop()(document) and None)
    assert say(conversation, ANSWERABLE).reason == "no_answer"
    assert "30 days" not in " ".join(agent_texts())


def test_three_quick_messages_get_one_reply_to_all_three(conversation):
    turns = [post(conversation, text) for text in ("hi", "how long do I have", "to return a bike?")]
    turns = [finished(turn) for turn in turns]
    assert [(turn.result, turn.reason) for turn in turns] == [("silent", "superseded")] * 2 + [
        ("answered", "")
    ]
    assert question_of(turns[2]).parts == ("hi", "how long do I have", "to return a bike?")
    assert len(agent_texts()) == 1 and "30 days" in agent_texts()[0]


def test_history_leaves_out_fixed_wording(conversation):
    say(conversation, "Hello")
    answer = say(conversation, ANSWERABLE).reply.text
    history = question_of(post(conversation, "And is it free?")).history
    assert [(said.role, said.text) for said in history] == [("user", ANSWERABLE), ("assistant", answer)]


def test_one_message_delivered_ten_times_at_once_is_one_turn(in_acme, conversation):
    start = threading.Barrier(10)

    def deliver(_):
        start.wait()
        try:
            with in_acme.enter():
                return post(conversation, ANSWERABLE, client_id="event-1").id
        finally:
            connection.close()

    with ThreadPoolExecutor(10) as threads:
        assert len(set(threads.map(deliver, range(10)))) == 1
    drain()
    assert list(Message.objects.values_list("role", flat=True)) == ["user", "assistant"]


def test_a_staff_reply_submitted_twice_arrives_once(conversation):
    sent = {reply_as_staff(conversation, "Hello.", client_id="form-1", actor=SYSTEM) for _ in range(2)}
    assert len(sent) == Message.objects.count() == 1
