import pytest

from apps.common.errors import Conflict, Forbidden, InvalidInput
from apps.conversations import handoffs
from apps.conversations.inbound import start_conversation
from apps.conversations.models import Handoff, Turn
from apps.conversations.questions import question_of
from apps.desk.notes import add_note
from apps.desk.queue import View, read_queue
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM, Actor
from apps.tenants.models import Event, Membership, Role
from tests.desk.steps import WANTS_PERSON, agent, at_once, hand_off, post, said, say


@pytest.fixture
def handoff(in_acme):
    return hand_off()


def now(handoff):
    return Handoff.objects.get(id=handoff.id)


def test_of_eight_people_who_claim_at_once_one_gets_it(acme, handoff):
    people = [agent(acme) for _ in range(8)]
    results = at_once(acme, lambda actor: handoffs.claim_handoff(handoff, actor=actor), people)
    [winner] = [actor for actor, result in zip(people, results, strict=True) if result is None]
    assert now(handoff).assignee_id == winner.id
    assert {str(each) for each in results if each} == {
        f"{winner.label} has already claimed this conversation."
    }
    assert Event.objects.filter(name="handoff.assigned").count() == 1


def test_a_reply_submitted_many_times_at_once_arrives_once_even_after_closing(acme, handoff):
    actor = agent(acme)

    def reply(_):
        return handoffs.reply_to_handoff(handoff, "Hello.", client_id="form-1", actor=actor)

    [sent] = set(at_once(acme, reply, range(6)))
    handoffs.close_handoff(handoff, actor=actor)
    assert reply(None) == sent and said(handoff.conversation, "staff") == ["Hello."]
    with pytest.raises(Conflict, match="closed"):
        handoffs.reply_to_handoff(handoff, "More.", client_id="form-2", actor=actor)


def test_claiming_silences_a_running_turn_until_it_is_handed_back(acme, handoff):
    actor, conversation = agent(acme), handoff.conversation
    running = post(conversation, "Hello")
    handoffs.claim_handoff(handoff, actor=actor)
    drain("turns")
    assert Turn.objects.get(id=running.id).result == say(conversation, "Hello").result == "with_staff"
    assert len(said(conversation, "assistant")) == 1
    handoffs.hand_back(handoff, actor=actor)
    assert say(conversation, "Hello").result == "smalltalk"
    assert (now(handoff).status, now(handoff).assignee_id) == ("open", actor.id)


def test_assigning_leaves_the_agent_answering_and_takes_only_staff_with_the_scopes(in_acme, neighbour):
    handoff, able = hand_off(scopes=["vip"]), agent(in_acme, ["vip"])
    unable = [agent(in_acme), Actor.of(in_acme.member(Role.VIEWER, ["vip"])), agent(neighbour, ["vip"])]
    for actor in unable:
        with pytest.raises(InvalidInput, match="holds this conversation's scopes"):
            handoffs.assign_handoff(handoff, actor.label, actor=SYSTEM)
        for change in (handoffs.claim_handoff, handoffs.hand_back, handoffs.close_handoff):
            with pytest.raises(Forbidden):
                change(handoff, actor=actor)
    handoffs.assign_handoff(handoff, able.label.upper(), actor=SYSTEM)
    assert now(handoff).assignee_id == able.id
    assert say(handoff.conversation, "Hello").result == "smalltalk"


def test_what_a_departed_member_held_returns_to_the_queue(acme, handoff):
    leaver, stayer = agent(acme), agent(acme)
    handoffs.claim_handoff(handoff, actor=leaver)
    assert read_queue(View.UNASSIGNED, actor=stayer).handoffs == []
    Membership.objects.filter(user=leaver.id).delete()
    assert read_queue(View.UNASSIGNED, actor=stayer).handoffs == [handoff]
    handoffs.claim_handoff(handoff, actor=stayer)
    assert read_queue(View.MINE, actor=stayer).handoffs == [handoff]


def test_the_wait_runs_from_the_first_message_that_staff_have_not_answered(acme, handoff):
    actor, conversation, began = agent(acme), handoff.conversation, handoff.waiting_since
    say(conversation, WANTS_PERSON)
    add_note(conversation, "Looking.", actor=actor)
    assert now(handoff).waiting_since == began is not None
    later = hand_off()
    assert read_queue(View.OPEN, actor=actor).handoffs == [handoff, later]
    handoffs.reply_to_handoff(handoff, "Here.", actor=actor)
    assert now(handoff).waiting_since is None
    assert read_queue(View.OPEN, actor=actor).handoffs == [later, handoff]
    assert post(conversation, "Good.").created_at == now(handoff).waiting_since


def test_a_note_reaches_no_customer_model_or_message_list(in_acme):
    conversation = start_conversation("widget", actor=SYSTEM)
    say(conversation, WANTS_PERSON)
    drain()
    path, note = f"/conversations/{conversation.id}", {"text": "zanzibarite", "client_id": "1"}
    jobs = Job.objects.count()
    assert len({in_acme.api.post(f"{path}/notes", note).json()["id"] for _ in range(2)}) == 1
    assert Job.objects.count() == jobs
    assert "zanzibarite" in in_acme.api.get(f"{path}/notes").text
    for listing in (path, f"{path}/messages", f"{path}/turns", "/handoffs", "/audit-events", "/events"):
        assert "zanzibarite" not in in_acme.api.get(listing).text
    assert "zanzibarite" not in repr(question_of(post(conversation, "Well?")))


def test_rest_works_a_handoff_and_each_step_is_one_event(acme, handoff):
    first, second, path = agent(acme), agent(acme), f"/handoffs/{handoff.id}"

    def listed(query):
        return acme.api.get(f"/handoffs?{query}").json()["count"]

    assert acme.api.get(f"{path}/assignees").json()["count"] == 2
    assert (listed("assignee=none"), listed("search=HUMAN"), listed("search=robot")) == (1, 1, 0)
    assert "give the email address" in acme.api.post(f"{path}/claim").json()["detail"]
    assert (
        acme.api.post(f"{path}/claim", {"assignee": first.label}).json()["assignee"]["email"] == first.label
    )
    assert acme.api.post(f"{path}/claim", {"assignee": second.label}).status_code == 409
    acme.api.post(f"{path}/assign", {"assignee": second.label})
    assert (listed("assignee=none"), listed(f"assignee={second.label}")) == (0, 1)
    assert acme.api.post(f"{path}/hand-back").json()["status"] == "open"
    assert acme.api.post(f"{path}/assign").json()["assignee"] is None
    assert [acme.api.post(f"{path}/close").json()["status"] for _ in range(2)] == ["closed"] * 2
    assert acme.api.post(f"{path}/assign", {"assignee": first.label}).status_code == 409

    events = Event.objects.filter(name__startswith="handoff.").order_by("id")
    assert [(each.name, each.data["assignee_id"]) for each in events] == [
        ("handoff.opened", None),
        ("handoff.assigned", str(first.id)),
        ("handoff.assigned", str(second.id)),
        ("handoff.assigned", None),
        ("handoff.closed", None),
    ]
    reply = acme.api.post(f"/conversations/{handoff.conversation_id}/reply", {"text": "One more thing."})
    assert reply.status_code == 201 and listed("status=open") == 1
