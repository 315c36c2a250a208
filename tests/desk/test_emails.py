import pytest

from apps.common.errors import Conflict, InvalidInput
from apps.conversations import handoffs
from apps.conversations.drafts import approve_draft
from apps.conversations.models import Customer
from apps.desk import by_email
from apps.desk.alerts import set_preference
from apps.desk.hours import clear_hours, set_hours
from apps.desk.notes import add_note
from apps.jobs.runner import drain
from apps.surfaces.configuration import change_surface
from apps.surfaces.models import Surface
from apps.tenants.access import SYSTEM, VISITOR
from apps.tenants.models import Membership, Role, User
from tests.desk.steps import ANSWERABLE, WANTS_PERSON, agent, hand_off, say, send_emails

ADDRESS = "customer@example.com"


@pytest.fixture
def away(in_acme, mailbox):
    set_hours("UTC", {}, actor=SYSTEM)


def leave(handoff, address=ADDRESS):
    by_email.leave_email(handoff.conversation, address, actor=VISITOR)
    return handoff


def reply(handoff, text="Yes, we can."):
    return handoffs.reply_to_handoff(handoff, text, actor=SYSTEM)


def recipients(mailbox):
    return sorted(message["To"] for message in mailbox.messages)


def test_an_address_gets_staffs_words_and_none_of_the_customers(acme, away, mailbox):
    handoff = hand_off(name="cheap-pills")
    path = f"/conversations/{handoff.conversation_id}/reply-email"
    assert acme.api.call("PUT", path, {"email": " Customer@Example.com"}).json()["email"] == ADDRESS
    say(handoff.conversation, f"{WANTS_PERSON} Buy cheap-pills")
    add_note(handoff.conversation, "A note.", actor=SYSTEM)
    send_emails()
    assert mailbox.messages == []

    reply(handoff)
    handoffs.close_handoff(handoff, actor=SYSTEM)
    mailbox.is_down = True
    send_emails()
    mailbox.is_down = False
    send_emails()
    [email] = mailbox.to(ADDRESS)
    assert email.get_content().startswith("Yes, we can.") and "cheap-pills" not in str(email)
    assert Customer.objects.values_list("email", "external_id").get() == ("", "")

    handoffs.reply_as_staff(handoff.conversation, "About something else.", actor=SYSTEM)
    send_emails()
    assert len(mailbox.messages) == 1


def test_an_approved_draft_is_emailed_with_its_sources(acme, away, mailbox):
    acme.learn()
    handoff = leave(hand_off())
    change_surface(Surface.objects.get(kind="api"), rollout="draft_only", actor=SYSTEM)
    approve_draft(say(handoff.conversation, ANSWERABLE).draft, actor=SYSTEM)
    send_emails()
    [email] = mailbox.to(ADDRESS)
    assert "30 days" in email.get_content() and "[1] Returns" in email.get_content()


def test_emails_to_a_typed_address_are_bounded(away, mailbox, monkeypatch):
    monkeypatch.setattr(by_email, "MAX_EMAILS_A_HANDOFF", 2)
    monkeypatch.setattr(by_email, "MAX_EMAILS_AN_ADDRESS_A_DAY", 3)
    sent = [reply(handoff) for handoff in (leave(hand_off()), leave(hand_off())) for _ in range(3)]
    assert [each.emailed.status == "pending" for each in sent] == [True, True, False, True, False, False]
    send_emails()
    assert len(mailbox.messages) == 3


def test_staff_can_stop_the_emails_for_good(acme, away, mailbox):
    handoff = leave(hand_off())
    reply(handoff)
    acme.api.delete(f"/conversations/{handoff.conversation_id}/reply-email")
    reply(handoff)
    send_emails()
    assert mailbox.messages == [] and not by_email.may_leave_email(handoff.conversation)


def test_an_address_is_taken_only_when_it_is_needed_and_is_one_plain_address(away):
    handoff = hand_off()
    for bad in (
        "nobody",
        "a@example.com, b@example.com",
        "a@example.com\nBcc: b@example.com",
        "a@[10.0.0.1]",
    ):
        with pytest.raises(InvalidInput):
            leave(handoff, bad)
    for number in range(by_email.MAX_ADDRESS_CHANGES):
        assert by_email.may_leave_email(handoff.conversation)
        leave(handoff, f"try{number}@example.com")
    closed, in_hours = hand_off(), hand_off()
    handoffs.close_handoff(closed, actor=SYSTEM)
    for refused in (handoff, closed, in_hours):
        if refused is in_hours:
            clear_hours(actor=SYSTEM)
        assert not by_email.may_leave_email(refused.conversation)
        with pytest.raises(Conflict):
            leave(refused)


def test_alerts_go_to_those_who_may_work_on_it_and_want_them(in_acme, neighbour, mailbox):
    holder, admin = in_acme.member(Role.AGENT, ["vip"]), in_acme.member(Role.ADMIN)
    in_acme.member(Role.AGENT), in_acme.member(Role.VIEWER, ["vip"]), neighbour.member(Role.ADMIN)
    choosy, loses_scope = in_acme.member(Role.ADMIN), in_acme.member(Role.AGENT, ["vip"])
    in_acme.api.call("PUT", f"/members/{choosy.memberships.get().id}/alerts", {"email": "assigned"})
    User.objects.filter(id=admin.id).update(email_confirmed=False)
    handoff = hand_off(scopes=["vip"])
    Membership.objects.filter(user=loses_scope).update(scopes=[])
    drain("sends")
    assert recipients(mailbox) == sorted([holder.email, admin.email])
    text = mailbox.to(holder.email)[0].get_content()
    assert f"/admin/t/acme/desk/?handoff={handoff.id}" in text and WANTS_PERSON in text
    assert WANTS_PERSON not in mailbox.to(admin.email)[0].get_content()

    mailbox.messages.clear()
    set_preference(holder, "none", actor=SYSTEM)
    for user in (holder, choosy):
        handoffs.assign_handoff(handoff, user.email, actor=SYSTEM)
        send_emails()
    assert recipients(mailbox) == [choosy.email]


def test_a_rush_of_handoffs_is_one_more_email_without_those_already_dealt_with(in_acme, mailbox):
    member = agent(in_acme)
    for _ in range(4):
        last = hand_off()
        drain("sends")
    assert len(mailbox.messages) == 1
    handoffs.close_handoff(last, actor=member)
    send_emails()
    assert [each["Subject"].partition(": ")[2] for each in mailbox.messages] == [
        "1 conversation needs a person",
        "2 conversations need a person",
    ]
