import pytest

from apps.helpdesks.values import NewComment, NewTicket
from apps.jobs.outbox import Postponed
from tests.helpdesks.freshdesk.fake import SECRET, freshdesk
from tests.platforms.desks import DeskContract


@pytest.fixture
def fake():
    with freshdesk() as serving:
        yield serving


class TestFreshdesk(DeskContract):
    pass


def test_tickets_are_read_through_every_page_and_found_by_their_marker(desk, fake):
    ticket = fake.opened("Hello", "0")
    for number in range(1, 13):
        fake.commented(ticket, str(number), author="agent")
    assert [each.text for each in desk.read_ticket(str(ticket.id)).comments] == [*map(str, range(13))]

    ticket.fields["spam"] = True
    assert desk.read_ticket(str(ticket.id)) is None and desk.read_ticket("1") is None

    marker = "tenet-0123456789ab"
    fake.opened("A customer's copy", marker)
    assert desk.find_ticket(marker) is None
    opened = desk.open_ticket(NewTicket(marker, "Hello", f"Hello ({marker})"))
    assert desk.find_ticket(marker) == opened


def test_a_customers_words_reopen_a_pending_ticket_if_they_can(desk, fake):
    pending = fake.opened("Hello", "Hello", status=3)
    stuck = fake.opened("Hello", "Hello", status=3, lacks_a_required_field=True)

    desk.add_comment(str(pending.id), NewComment("Draft", False))
    assert pending.fields["status"] == 3
    for ticket in (pending, stuck):
        desk.add_comment(str(ticket.id), NewComment("More", False, needs_attention=True))

    assert pending.fields["status"] == 2 and stuck.by_tenet(public=False) == ["More"]


def test_it_waits_when_others_have_used_up_the_allowance(desk, fake):
    ticket, fake.remaining = fake.opened("Hello", "Hello"), 0

    desk.add_comment(str(ticket.id), NewComment("First", True))
    with pytest.raises(Postponed):
        desk.add_comment(str(ticket.id), NewComment("Second", True))

    assert ticket.by_tenet(public=True) == ["First"]


def test_a_webhook_must_name_a_ticket(connect, fake):
    connect()
    headers = {"x-tenet-secret": SECRET}

    for body in ["{}", "[]", '{"ticket": true}', '{"ticket": "{{ticket.id}}"}', '{"ticket": "1/../2"}']:
        refused = fake.post(headers, body)
        assert refused.status_code == 422 and "an id that Freshdesk gave" in refused.json()["detail"]
    assert fake.post(headers, "ticket=1").status_code == 400
    assert fake.post({"X-Tenet-Secret": "é".encode() * 16}, '{"ticket": 1}').status_code == 401
    assert [fake.post(headers, body).status_code for body in ['{"ticket": 1}', '{"ticket": " 1"}']] == [
        200
    ] * 2
