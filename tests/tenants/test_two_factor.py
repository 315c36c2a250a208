import base64
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import connection
from django.test import Client, override_settings

from apps.common.errors import Forbidden, NotFound, Unauthenticated
from apps.jobs.runner import drain
from apps.secrets.rotation import rotate_everything
from apps.tenants.access import SYSTEM, Actor, Permission, authorize
from apps.tenants.console.sites import platform_site, tenant_site
from apps.tenants.entry import admit
from apps.tenants.invitations import invite
from apps.tenants.models import AuditEvent, Role, TwoFactorRule
from apps.tenants.users import reset_password, set_member
from tests.tenants.people import ENROL, NEW_PASSWORD, PASSWORD, Person, code_for, is_logged_in, link_in
from tests.world import UserFactory, database_dump, operator_api, signed_in


@pytest.fixture
def person(acme):
    return Person(acme.member(Role.ADMIN))


@pytest.fixture
def enrolled(person):
    person.browser = person.enrol()
    return person


def require(api, path="/two-factor", required=True):
    assert api.call("PUT", path, {"required": required}).json()["required"] is required


def is_sent_to_enrol(browser, path):
    return all(send(path).get("Location", "").startswith(ENROL) for send in (browser.get, browser.post))


def session_of(browser):
    return browser.cookies[settings.SESSION_COOKIE_NAME].value


def test_enrolment_takes_a_right_code_and_ends_other_sessions(person):
    here, elsewhere = person.log_in(), person.log_in()
    offered = here.get(ENROL).context["seed"]
    assert elsewhere.get(ENROL).context["seed"] != offered
    for wrong in ("abc", "१२३", code_for(offered, 5)):
        assert "code is wrong" in here.post(ENROL, {"code": wrong}).text
    person.enrol(here)
    assert person.seed == offered.replace(" ", "") and len(set(person.recovery_codes)) == 10
    assert is_logged_in(here) and not is_logged_in(elsewhere)
    assert here.get(ENROL).status_code == 302


def test_an_old_session_needs_the_password_to_enrol(person):
    browser = signed_in(person.user)
    fields = {"code": code_for(browser.get(ENROL).context["seed"])}
    assert "current" in browser.post(ENROL, fields).context["form"].errors
    assert "not your current password" in browser.post(ENROL, fields | {"current": "wrong"}).text
    person.enrol(browser, current=PASSWORD)
    assert person.user.has_two_factor


def test_a_password_alone_opens_nothing(acme, enrolled):
    browser = enrolled.log_in()
    for path in ("/admin/", acme.console_path(), "/admin/account/", ENROL, f"{ENROL}off/"):
        assert browser.get(path).url.startswith("/admin/login/"), path
    with pytest.raises(Unauthenticated):
        admit(session_of(browser), "acme")
    assert (
        Client()
        .post("/admin/login/code/", {"code": enrolled.recovery_codes[0]})
        .url.startswith("/admin/login/?")
    )


def test_each_code_works_once(acme, enrolled):
    assert not is_logged_in(enrolled.log_in_with(enrolled.first_code))
    code = code_for(enrolled.seed, 1)
    browser = enrolled.log_in_with(f"{code[:3]} {code[3:]}", query=f"?next={acme.console_path()}")
    assert browser.answer.url == acme.console_path() and is_logged_in(browser)
    assert not is_logged_in(enrolled.log_in_with(code))

    recovered = enrolled.log_in_with(enrolled.recovery_codes[3].upper())
    assert "9 recovery codes left" in recovered.get(acme.console_path()).text
    assert not is_logged_in(enrolled.log_in_with(enrolled.recovery_codes[3]))


def test_two_browsers_cannot_share_a_recovery_code(enrolled):
    def give(browser):
        try:
            return browser.post("/admin/login/code/", {"code": enrolled.recovery_codes[0]}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(give, [enrolled.log_in() for _ in range(4)])) == [200, 200, 200, 302]


def test_codes_are_throttled_across_sessions_and_addresses(enrolled):
    for number in range(5):
        assert enrolled.log_in_with("wrong", address=f"198.51.100.{number}").answer.status_code == 200
    refused = enrolled.log_in_with(code_for(enrolled.seed, 1))
    assert refused.answer.status_code == 429 and not is_logged_in(refused)
    assert enrolled.browser.post(f"{ENROL}off/", {"code": enrolled.recovery_codes[0]}).status_code == 429


def test_a_half_done_login_dies_with_the_password(enrolled):
    browser = enrolled.log_in()
    reset_password(enrolled.user, actor=SYSTEM)
    browser.post("/admin/login/code/", {"code": enrolled.recovery_codes[0]})
    assert not is_logged_in(browser)


def test_renewing_the_codes_and_turning_off_each_take_a_code(enrolled):
    browser, old = enrolled.browser, enrolled.recovery_codes
    for path in ("/admin/account/recovery-codes/", f"{ENROL}off/"):
        assert "code is wrong" in browser.post(path, {"code": "wrong"}).text
    new = browser.post("/admin/account/recovery-codes/", {"code": old[0]}).context["codes"]
    assert not is_logged_in(enrolled.log_in_with(old[1]))
    browser.post(f"{ENROL}off/", {"code": new[0]})
    assert is_logged_in(browser) and is_logged_in(enrolled.log_in())


def test_a_database_dump_yields_no_seed_or_recovery_code(acme, enrolled):
    enrolling = Person(acme.member(Role.AGENT)).log_in().get(ENROL).context["seed"].replace(" ", "")
    sessions = [session.get_decoded() for session in Session.objects.all()]
    dump = f"{database_dump()}{sessions}".lower()
    assert "offered_seed" in dump
    secrets = [*enrolled.recovery_codes, *(code.replace("-", "") for code in enrolled.recovery_codes)]
    for seed in (enrolled.seed, enrolling):
        secrets += [seed.lower(), seed.encode().hex(), base64.b32decode(seed).hex()]
    assert not [secret for secret in secrets if secret in dump]


def test_seeds_follow_a_rotation_of_the_key(enrolled):
    with override_settings(SECRET_KEY="new", SECRET_KEY_FALLBACKS=[settings.SECRET_KEY]):
        assert rotate_everything(actor=SYSTEM).reencrypted == 1
    with override_settings(SECRET_KEY="new"):
        assert is_logged_in(enrolled.log_in_with(code_for(enrolled.seed, 1)))


def test_with_the_key_lost_a_recovery_code_still_works(enrolled):
    with override_settings(SECRET_KEY="new"):
        assert enrolled.user.email in rotate_everything(actor=SYSTEM).failures[0]
        assert "Use a recovery code" in enrolled.log_in_with(code_for(enrolled.seed, 1)).answer.text
        assert is_logged_in(enrolled.log_in_with(enrolled.recovery_codes[0]))


def test_a_tenants_rule_stops_open_sessions_and_sockets_there_alone(acme, neighbour, person):
    set_member(neighbour.tenant, person.user, Role.AGENT, actor=SYSTEM)
    browser = person.log_in()
    assert admit(session_of(browser), "acme").actor == Actor.of(person.user)
    browser.post(acme.console_path("tenants/membership/do/require_two_factor/"))

    assert is_sent_to_enrol(browser, acme.console_path())
    with pytest.raises(Forbidden):
        admit(session_of(browser), "acme")
    with acme.enter(), pytest.raises(Forbidden):
        authorize(Actor.of(person.user), Permission.READ_KNOWLEDGE)
    assert browser.get(neighbour.console_path()).status_code == 200
    assert acme.api.get("/two-factor").json() == {"required": True, "required_of_everyone": False}

    person.enrol(browser)
    assert browser.get(acme.console_path()).status_code == 200 and admit(session_of(browser), "acme")
    browser.post(f"{ENROL}off/", {"code": person.recovery_codes[0]})
    assert is_sent_to_enrol(browser, acme.console_path())


@pytest.mark.parametrize("whose", ["the platform's", "a tenant's"])
def test_required_two_factor_login_covers_every_page_the_platforms_too(acme, whose):
    user = UserFactory(is_operator=True)
    set_member(acme.tenant, user, Role.ADMIN, actor=SYSTEM)
    browser = signed_in(user)
    require(acme.api) if whose == "a tenant's" else require(operator_api(), "/platform/two-factor")
    for site, base in ((platform_site, "/admin/"), (tenant_site, acme.console_path())):
        lists = {f"{page.opts.app_label}/{page.opts.model_name}/": page for page in site._registry.values()}
        paths = ["", "search/", "autocomplete/", *lists]
        paths += [each.route for each in site.screens if "<" not in each.route]
        paths += [
            f"{path}{'1/' * chosen.on_row}do/{chosen.name}/"
            for path, page in lists.items()
            for chosen in page.operations()
        ]
        assert [path for path in paths if not is_sent_to_enrol(browser, base + path)] == []
    with pytest.raises(Forbidden):
        authorize(Actor.of(user), Permission.MANAGE_PLATFORM)
    browser.post("/admin/logout/")
    assert not is_logged_in(browser)


def test_a_tenant_cannot_lift_the_platforms_rule(acme, person):
    require(operator_api(), "/platform/two-factor")
    require(acme.api, required=False)
    assert is_sent_to_enrol(person.log_in(), acme.console_path())
    require(operator_api(), "/platform/two-factor", required=False)
    assert person.log_in().get(acme.console_path()).status_code == 200


def test_a_password_reset_is_no_way_round_it(enrolled, mailbox):
    browser = Client()
    browser.post("/admin/reset/", {"email": enrolled.user.email})
    drain("sends")
    browser.post(link_in(mailbox.messages[0]), NEW_PASSWORD)
    assert not is_logged_in(browser) and not is_logged_in(enrolled.log_in(NEW_PASSWORD["password"]))
    assert is_logged_in(enrolled.log_in_with(enrolled.recovery_codes[0], NEW_PASSWORD["password"]))


def test_an_invitation_is_no_way_round_it(acme):
    require(acme.api)
    browser = Client()
    joined = browser.post(invite(acme.tenant, "new@example.com", Role.AGENT, actor=SYSTEM).link, NEW_PASSWORD)
    assert is_logged_in(browser) and is_sent_to_enrol(browser, joined.url)


def test_a_socket_is_admitted_only_while_its_session_lives(neighbour, person):
    browser = person.log_in()
    key = session_of(browser)
    for slug in ("neighbour", "nowhere", "\x00"):
        with pytest.raises(NotFound):
            admit(key, slug)
    other = session_of(person.log_in())
    browser.post("/admin/logout/")
    assert admit(other, "acme")
    reset_password(person.user, actor=SYSTEM)
    for dead in (key, other, None, "", "nonsense-key"):
        with pytest.raises(Unauthenticated):
            admit(dead, "acme")


def test_only_an_operator_resets_a_lost_second_factor(acme, enrolled):
    page = f"/admin/tenants/user/{enrolled.user.id}/do/reset_second_factor/"
    route = f"/platform/users/{enrolled.user.id}/reset-two-factor"
    assert acme.console_as(Role.ADMIN).post(page).status_code == acme.api.post(route).status_code == 403
    assert not is_logged_in(enrolled.log_in())
    assert operator_api().post(route).status_code == 204
    assert not is_logged_in(enrolled.browser) and is_logged_in(enrolled.log_in())
    assert AuditEvent.objects.filter(action="user.two_factor_reset", tenant=None).exists()

    enrolled.enrol()
    signed_in(UserFactory(is_operator=True)).post(page)
    assert is_logged_in(enrolled.log_in())


def test_the_command_line_resets_a_second_factor_and_sets_a_rule(acme, enrolled):
    for arguments in (["reset-two-factor", enrolled.user.email], ["require-two-factor", "--tenant", "acme"]):
        subprocess.run([sys.executable, "-m", "tenet", "user", *arguments], check=True)
    assert TwoFactorRule.objects.get().tenant == acme.tenant
    assert is_sent_to_enrol(enrolled.log_in(), acme.console_path())
