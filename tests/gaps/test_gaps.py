"""Real turns, a real embedder and real jobs."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.conversations.inbound import ask, post_message
from apps.conversations.models import Conversation, Customer, Handoff
from apps.gaps import closing, grouping
from apps.gaps.models import Gap
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM
from apps.tenants.models import Role

RENTAL = ["Can I rent a bike?", "can i rent a bike", "Can I rent a bike from you?"]
ANSWER = "Yes. You can rent a bike for 15 euros a day."


@pytest.fixture
def asked(in_acme):
    in_acme.learn()

    def put(*questions, scopes=()):
        turns = [ask(question, surface="api", scopes=scopes, actor=SYSTEM) for question in questions]
        drain()
        return turns

    return put


def listed(api, query=""):
    return [(gap["question"], gap["volume"]) for gap in api.get(f"/gaps{query}").json()["items"]]


def test_gaps_are_grouped_by_meaning_and_ranked_by_volume(in_acme, asked):
    asked(
        "Do you have any job openings?", *RENTAL, "Is bicycle rental available?", "Can I sell my bike to you?"
    )
    assert listed(in_acme.api) == [
        (RENTAL[0], 4),
        ("Can I sell my bike to you?", 1),
        ("Do you have any job openings?", 1),
    ]
    whole = in_acme.api.get(f"/gaps/{Gap.objects.first().id}").json()
    assert [(each["text"], each["times"]) for each in whole["wordings"]][:2] == [
        (RENTAL[0], 2),
        (RENTAL[2], 1),
    ]


def test_only_a_want_of_knowledge_is_a_gap(in_acme, asked):
    asked("How long do I have to return a bike?", "Hello", "I want to talk to a person")
    assert listed(in_acme.api) == []


def test_one_customer_who_keeps_asking_counts_once(in_acme, asked):
    [turn] = asked(RENTAL[0])
    post_message(turn.conversation, RENTAL[0], actor=SYSTEM)
    drain()
    grouping.GROUP.handler(turn_id=str(turn.id))
    assert listed(in_acme.api) == [(RENTAL[0], 1)]
    assert Gap.objects.get().questions.count() == 2


def test_other_languages_are_not_lumped_together(in_acme, asked):
    asked(
        "自転車のレンタルはできますか",
        "自転車をレンタルできますか？",
        "求人はありますか",
        "駐車場はありますか",
    )
    asked(
        "Kann ich bei Ihnen ein Fahrrad mieten?",
        "Wo kann ich ein Fahrrad mieten?",
        "Haben Sie offene Stellen?",
    )
    assert [volume for _, volume in listed(in_acme.api)] == [2, 2, 1, 1, 1]


def test_writing_the_answer_retries_the_group_and_leaves_the_desk_alone(in_acme, asked):
    asked(*RENTAL)
    path = f"/gaps/{Gap.objects.get().id}"
    response = in_acme.api.post(f"{path}/answer", {"answer": ANSWER})
    assert (response.status_code, response.json()["status"]) == (202, "retrying")
    assert in_acme.api.post(f"{path}/retry").status_code == 409
    drain()
    gap = in_acme.api.get(path).json()
    assert gap["status"] == "fixed" and len(gap["wordings"]) == 2
    assert all("15 euros a day" in each["retry"]["text"] for each in gap["wordings"])
    assert in_acme.api.get("/conversations").json()["count"] == Handoff.objects.count() == 3
    assert listed(in_acme.api, "?status=open") == []


def test_a_gap_stays_open_until_its_questions_are_answered(in_acme, asked):
    asked(*RENTAL)
    gap = Gap.objects.get()
    closing.answer_gap(gap, "We open at nine.", question="When do you open?", actor=SYSTEM)
    drain()
    assert listed(in_acme.api, "?status=open") == [(RENTAL[0], 3)]
    in_acme.learn(f"# Renting a bike\n\n{ANSWER}", title="Renting a bike")
    closing.retry_gap(gap, actor=SYSTEM)
    drain()
    assert Gap.objects.get().status == "fixed"
    assert Conversation.objects.filter(is_trial=True).count() == 2
    assert Customer.objects.count() == 5


def test_a_subject_that_comes_back_is_a_new_gap_unless_it_was_dismissed(in_acme, asked):
    asked(RENTAL[0])
    in_acme.api.post(f"/gaps/{Gap.objects.get().id}/dismiss")
    asked(RENTAL[2])
    assert listed(in_acme.api, "?status=dismissed") == [(RENTAL[0], 2)]
    Gap.objects.update(status="fixed")
    asked(RENTAL[0])
    assert listed(in_acme.api, "?status=open") == [(RENTAL[0], 1)]


def test_a_gap_and_its_answer_keep_the_customers_scopes(in_acme, asked):
    asked(RENTAL[0], scopes=["trade"])
    asked(RENTAL[0])
    scoped = Gap.objects.get(scopes=["trade"])
    outsider, insider = in_acme.api_as(Role.AGENT), in_acme.api_as(Role.AGENT, ["trade"])
    assert len(listed(outsider)) == 1
    assert outsider.post(f"/gaps/{scoped.id}/answer", {"answer": ANSWER}).status_code == 404
    assert insider.post(f"/gaps/{scoped.id}/answer", {"answer": ANSWER}).status_code == 202
    [public] = asked(RENTAL[0])
    public.refresh_from_db()
    assert (public.result, Gap.objects.get(id=scoped.id).status) == ("handed_off", "fixed")


def test_an_empty_answer_changes_nothing(in_acme, asked):
    asked(RENTAL[0])
    response = in_acme.api.post(f"/gaps/{Gap.objects.get().id}/answer", {"answer": " "})
    assert response.status_code == 422 and "answer" in response.json()["detail"]
    assert Gap.objects.get().status == "open"


def test_the_list_takes_as_many_queries_for_many_gaps(in_acme, asked):
    console = in_acme.console_as(Role.AGENT)

    def queries():
        with CaptureQueriesContext(connection) as made:
            assert console.get(in_acme.console_path("gaps/gap/")).status_code == 200
        return len(made)

    asked(RENTAL[0])
    few = queries()
    asked("Do you have any job openings?", "Is there parking at the shop?")
    assert queries() == few < 25
