from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from django.contrib.auth.tokens import default_token_generator
from django.db import connection
from django.test import Client
from django.utils import timezone

from apps.common.broker import broker
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.tenants.models import Attempt, Role, User
from tests.tenants.people import NEW_PASSWORD, PASSWORD, Person, is_logged_in, link_in
from tests.world import UserFactory, database_dump


@pytest.fixture
def person(acme):
    return Person(acme.member(Role.AGENT))


def ask_for_reset(email, address="192.0.2.1"):
    response = Client(REMOTE_ADDR=address).post("/admin/reset/", {"email": email})
    drain("sends")
    return response


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/admin/t/acme/", "/admin/t/acme/"),
        ("//example.com/", "/admin/"),
        ("/%0Ax", "/admin/"),
        ("x", "/admin/"),
    ],
)
def test_a_login_goes_on_only_to_a_page_of_this_server(person, wanted, reached):
    assert person.log_in(query=f"?next={wanted}").answer.url == reached


def test_an_unknown_a_deactivated_and_a_wrong_login_look_alike(person):
    wrong = person.log_in("wrong").answer
    unknown = Client().post("/admin/login/", {"email": "nobody@example.com", "password": PASSWORD})
    User.objects.update(is_active=False)
    errors = [
        list(each.context["form"].non_field_errors()) for each in (wrong, unknown, person.log_in().answer)
    ]
    assert errors == [["The email address or the password is wrong."]] * 3


@pytest.mark.parametrize("email", ["", "a\x00b", "x" * 5000, "<script>@example.com"])
def test_bad_input_gets_the_form_again(database, mailbox, email):
    for path in ("/admin/login/", "/admin/reset/"):
        response = Client().post(path, {"email": email, "password": email})
        assert response.context["form"].errors and "<script>@" not in response.text


def test_guesses_from_one_address_stop_it_and_not_the_owner(person):
    assert [person.log_in("wrong").answer.status_code for _ in range(6)] == [200] * 5 + [429]
    broker().flushdb()
    refused = person.log_in()
    assert "Try again in 15 minutes" in refused.answer.text and not is_logged_in(refused)
    assert is_logged_in(person.log_in(address="192.0.2.2"))
    Attempt.objects.update(expires_at=timezone.now())
    assert is_logged_in(person.log_in())


def test_right_passwords_are_not_counted(person):
    assert all(person.log_in().answer.status_code == 302 for _ in range(7))


def test_guesses_from_many_addresses_stop_the_account_until_a_reset(person, mailbox):
    for number in range(20):
        person.log_in("wrong", address=f"198.51.100.{number}")
    assert person.log_in().answer.status_code == 429
    ask_for_reset(person.user.email)
    Client().post(link_in(mailbox.messages[0]), NEW_PASSWORD)
    assert is_logged_in(person.log_in(NEW_PASSWORD["password"]))


def test_guesses_at_many_accounts_stop_the_whole_ipv6_network(person):
    for number in range(50):
        fields = {"email": f"{number}@example.com", "password": "wrong"}
        Client(REMOTE_ADDR=f"2001:db8::{number}").post("/admin/login/", fields)
    assert person.log_in(address="2001:db8::ffff").answer.status_code == 429
    assert is_logged_in(person.log_in(address="2001:db8:0:1::1"))


def test_parallel_guesses_get_no_more_tries(person):
    def guess(_):
        try:
            return person.log_in("wrong").answer.status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(9) as pool:
        assert sorted(pool.map(guess, range(9))) == [200] * 5 + [429] * 4


def test_changing_a_password_takes_the_old_one_and_ends_other_sessions(person):
    here, elsewhere = person.log_in(), person.log_in()
    path = here.get("/admin/password_change/").url
    assert "not your current password" in here.post(path, {"current": "wrong", **NEW_PASSWORD}).text
    assert "too short" in here.post(path, {"current": PASSWORD, "password": "zq", "again": "zq"}).text
    assert "differ" in here.post(path, {"current": PASSWORD, **NEW_PASSWORD, "again": "other"}).text
    assert is_logged_in(elsewhere)
    here.post(path, {"current": PASSWORD, **NEW_PASSWORD})
    assert is_logged_in(here) and not is_logged_in(elsewhere)


def test_the_account_page_changes_only_the_name(person):
    person.log_in().post("/admin/account/", {"name": "Front desk", "email": "a@b.cd", "is_operator": "on"})
    changed = User.objects.get(email=person.user.email)
    assert (changed.name, changed.is_operator) == ("Front desk", False)


def test_a_reset_link_works_once_and_is_stored_nowhere(person, mailbox):
    open_session, browser = person.log_in(), Client()
    ask_for_reset(person.user.email.upper())
    link = link_in(mailbox.messages[0])
    assert browser.get(link).status_code == 200
    assert link.split("/")[-2] not in database_dump()
    assert browser.post(link, NEW_PASSWORD).url == "/admin/login/"
    assert not is_logged_in(browser) and not is_logged_in(open_session)
    assert browser.post(link, {"password": PASSWORD, "again": PASSWORD}).status_code == 404
    assert is_logged_in(person.log_in(NEW_PASSWORD["password"]))


def test_a_reset_link_expires(person, mailbox, monkeypatch):
    ask_for_reset(person.user.email)
    later = datetime.now() + timedelta(minutes=61)  # noqa: DTZ005 - Django's tokens use naive times
    monkeypatch.setattr(default_token_generator, "_now", lambda: later)
    assert Client().get(link_in(mailbox.messages[0])).status_code == 404


def test_a_reset_tells_nobody_who_has_an_account(person, mailbox):
    others = [UserFactory(is_active=False), UserFactory(email_confirmed=False)]
    emails = [person.user.email, "nobody@example.com", *(user.email for user in others)]
    pages = {Client().post("/admin/reset/", {"email": email}).text for email in emails}
    assert len(pages) == 1 and Job.objects.filter(kind="user.send_reset").count() == 4
    drain("sends")
    assert [message["To"] for message in mailbox.messages] == [person.user.email]


def test_resets_are_throttled_by_account_and_by_address(person, mailbox):
    statuses = [ask_for_reset(person.user.email).status_code for _ in range(21)]
    assert statuses == [200] * 20 + [429] and len(mailbox.messages) == 3


def test_with_no_mail_server_the_reset_page_says_whom_to_ask(person):
    assert "Ask its operator" in ask_for_reset(person.user.email).text
