import pytest

from apps.helpdesks.values import Author, NewTicket
from apps.jobs.outbox import Postponed
from apps.surfaces.bridge.failures import Rejected
from tests.helpdesks.salesforce.fake import case_id, salesforce
from tests.loopback import Reply, serving
from tests.platforms.common import settle
from tests.platforms.desks import DeskContract, hand_off
from tests.world import eventually


@pytest.fixture
def fake(monkeypatch):
    monkeypatch.setattr("apps.helpdesks.salesforce.adapter.LIMIT_WAIT_SECONDS", 1)
    with salesforce() as started:
        yield started


class TestSalesforce(DeskContract):
    pass


def test_a_transcript_is_cut_by_bytes(connect, fake, acme):
    connect()

    hand_off(acme, "日本語 " * 700 + "I want to talk to a person")
    settle()

    [ticket] = fake.tickets.values()
    assert len(ticket.comments) > 1 and sum(each.text.count("語") for each in ticket.comments) == 700


def test_the_token_goes_to_no_other_instance(connect, fake, settings):
    with serving(lambda request: Reply({})) as other:
        settings.TENET_ALLOW_HOSTS += [other.address]
        fake.instance_url = other.url

        surface = connect(wait=False)

        assert f"this org is at {other.url}" in eventually(lambda: surface.health["problem"])
        assert not other.requests


def test_comments_and_emails_are_read_through_every_page_of_this_org(desk, fake):
    ticket = fake.opened("Hello", "0", SuppliedEmail="customer@example.com")
    for number in range(1, 8):
        fake.commented(ticket, str(number), author="agent")
    email = {
        "Id": "02s",
        "ParentId": case_id(ticket.id),
        "Incoming": True,
        "TextBody": "8",
        "CreatedDate": "2999-01-01T00:00:00.000+0000",
    }
    fake.emails.append(email | {"FromAddress": "customer@example.com"})
    fake.tokens.clear()

    comments = desk.read_ticket(case_id(ticket.id)).comments
    assert [each.text for each in comments] == [*map(str, range(9))]
    assert comments[-1].author is Author.CUSTOMER and comments[-1].is_public

    del fake.objects["EmailMessage"]
    assert len(desk.read_ticket(case_id(ticket.id)).comments) == 8
    assert desk.read_ticket(case_id(1)) is None

    fake.next_page_prefix = fake.server.url
    with pytest.raises(Rejected, match="not one of this org's queries"):
        desk.read_ticket(case_id(ticket.id))


def test_its_own_case_is_found_a_wrong_field_is_named_and_a_spent_allowance_is_a_wait(desk, fake):
    marker = "tenet-0123456789ab"
    fake.opened("A customer's copy", "Hello", SuppliedName=marker)
    assert desk.find_ticket(marker) is None
    opened = desk.open_ticket(NewTicket(marker, "Hello", "Hello"))
    assert desk.find_ticket(marker) == opened

    desk.settings.article_body_field = "Body__c"
    with pytest.raises(Rejected, match="No such column 'Body__c'"):
        desk.articles(None)

    fake.allowance.count = 0
    with pytest.raises(Postponed):
        desk.find_ticket(marker)
