import pytest

from apps.helpdesks.values import NewComment, NewTicket
from apps.jobs.outbox import Postponed
from apps.surfaces.bridge.failures import AccessDenied, Rejected
from tests.helpdesks.servicenow.fake import servicenow, sys_id
from tests.platforms.desks import DeskContract, FakeArticle

MARKER = "tenet-0123456789ab"


@pytest.fixture
def fake(request):
    with servicenow(getattr(request, "param", "oauth")) as serving:
        yield serving


class TestServiceNow(DeskContract):
    pass


@pytest.mark.parametrize("fake", ["basic"], indirect=True)
def test_a_short_page_is_not_the_end_and_an_unreadable_journal_is_said(desk, fake):
    ticket = fake.opened("Hello", "Hello")
    for _ in range(210):
        fake.commented(ticket, "Note", author="agent", public=False)
    fake.commented(ticket, "Last", author="agent")

    fake.hidden = {"work_notes"}
    assert [each.text for each in desk.read_ticket(sys_id(ticket.id)).comments] == ["Hello", "Last"]
    assert desk.read_ticket(sys_id(1)) is None

    fake.hidden = {"work_notes", "comments"}
    with pytest.raises(AccessDenied, match="read access to the table sys_journal_field"):
        desk.read_ticket(sys_id(ticket.id))
    fake.hidden = {"sys_journal_field"}
    with pytest.raises(Rejected, match="read access to the table sys_journal_field"):
        desk.connect()


def test_rows_that_an_ignored_clause_lets_through_are_never_used(desk, fake):
    mine, other = fake.opened("Mine", "Hello"), fake.opened("Other", "Hello")
    fake.commented(other, "For someone else", author="agent")
    assert desk.find_ticket(MARKER) is None
    opened = desk.open_ticket(NewTicket(MARKER, "javascript:gs.getUserName()", "Hello"))
    assert desk.find_ticket(MARKER) == opened
    with pytest.raises(Rejected, match="cannot go in a ServiceNow query"):
        desk.find_ticket(f"{MARKER}^ORactive=true")

    fake.unknown_fields = {"correlation_id", "element_id", "user_name"}

    with pytest.raises(AccessDenied, match=r"incident\.correlation_id"):
        desk.find_ticket(MARKER)
    with pytest.raises(AccessDenied, match=r"sys_journal_field\.element_id"):
        desk.read_ticket(sys_id(mine.id))
    with pytest.raises(Rejected, match="its own row"):
        desk.connect()


def test_a_customers_words_end_only_a_hold_for_the_caller_with_a_renewed_token(desk, fake):
    held = [fake.opened("Hello", "Hello", state="3", hold_reason=reason) for reason in "14"]
    fake.tokens.clear()

    for ticket in held:
        desk.add_comment(sys_id(ticket.id), NewComment("[CODE]<b>x</b>[/CODE]", False, needs_attention=True))

    assert [ticket.fields["state"] for ticket in held] == ["2", "3"] and fake.issued == 2
    assert held[0].by_tenet(public=False) == ["[CODE]<b>x</b>[/CODE]"]


def test_articles_are_read_as_a_visitor_whose_refusal_leaves_tickets_alone(desk, fake):
    fake.articles = [
        FakeArticle(n, f"Title {n}", "", "restricted" if n < 205 else "published") for n in range(206)
    ]
    pages = [desk.articles(None)]
    while pages[-1].cursor:
        pages.append(desk.articles(pages[-1].cursor))
    [article] = [each for page in pages for each in page.articles]
    assert article.url == f"{fake.server.url}/kb?id=kb_article_view&sysparm_article=KB0000205"

    for fake.visitors_get in (400, 401):
        with pytest.raises(Rejected, match="Requires authentication"):
            desk.articles(None)
    fake.visitors_get = 429
    with pytest.raises(Postponed):
        desk.articles(None)
    assert desk.find_ticket(MARKER) is None
