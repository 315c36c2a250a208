import pytest
from django.test import Client
from django.utils import timezone

from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM
from apps.tenants.lifecycle import change_tenant
from apps.tenants.models import ApiKey, Invitation, Membership, Role, User
from apps.tenants.users import set_member
from tests.tenants.people import NEW_PASSWORD, Person, is_logged_in, link_in
from tests.world import database_dump, operator_api, signed_in

EMAIL = "new@example.com"
INVITED = {"email": EMAIL, "role": "agent"}


def invite(world, **fields):
    response = world.api.post("/invitations", INVITED | fields)
    assert response.status_code == 201, response.text
    return response.json()


def test_an_emailed_invitation_makes_a_member_once_and_its_token_is_in_no_row(acme, mailbox):
    mailbox.is_down = True
    assert invite(acme, email=" New@Example.com", scopes=["staff"])["link"] is None
    drain("sends")
    waiting = database_dump()
    assert list(Job.objects.get(kind="invitation.send").payload) == ["invitation_id"]
    mailbox.is_down = False
    Job.objects.update(due_at=timezone.now())
    drain("sends")
    link, browser = link_in(mailbox.to(EMAIL)[0]), Client()

    assert "too common" in browser.post(link, dict.fromkeys(NEW_PASSWORD, "password1234")).text
    assert link.split("/")[-2] not in waiting + database_dump()
    assert browser.post(link, {"name": "Night shift", **NEW_PASSWORD}).url == acme.console_path()
    assert browser.get(acme.console_path()).status_code == 200
    member = Membership.objects.get(user__email=EMAIL)
    assert (member.role, member.scopes, member.user.email_confirmed) == ("agent", ["staff"], True)
    assert Client().post(link, NEW_PASSWORD).status_code == 404
    [listed] = acme.api.get("/invitations").json()["items"]
    assert listed["state"] == "accepted" and "link" not in listed
    assert acme.api.delete(f"/invitations/{listed['id']}").status_code == 409


@pytest.mark.parametrize(
    "spoil",
    [
        lambda acme, sent: acme.api.delete(f"/invitations/{sent['id']}"),
        lambda acme, sent: Invitation.objects.update(expires_at=timezone.now()),
        lambda acme, sent: invite(acme),
        lambda acme, sent: change_tenant(acme.tenant, suspended=True, actor=SYSTEM),
        lambda acme, sent: acme.api.delete(f"/keys/{ApiKey.objects.get().id}"),
    ],
    ids=["revoked", "expired", "replaced", "tenant suspended", "inviter's key revoked"],
)
def test_a_link_stops_working(acme, spoil):
    sent = invite(acme)
    assert Client().get(sent["link"]).status_code == 200
    spoil(acme, sent)
    assert Client().post(sent["link"], NEW_PASSWORD).status_code == 404 and not User.objects.exists()


def test_a_removed_admin_cannot_come_back_by_a_link_that_they_kept(acme):
    acme.member(Role.ADMIN)
    leaving = acme.member(Role.ADMIN)
    page = signed_in(leaving).post(acme.console_path("tenants/membership/do/invite/"), INVITED)
    [link] = page.context["shown"].values.values()
    assert Client().get(link).status_code == 200
    acme.api.delete(f"/members/{leaving.memberships.get().id}")
    assert Client().get(link).status_code == 404


def test_a_link_never_opens_or_changes_an_existing_account(acme, neighbour):
    owner = Person(neighbour.member(Role.ADMIN))
    link = invite(acme, email=owner.user.email)["link"]
    stranger, inviter = Client(), acme.console_as(Role.ADMIN)
    assert "Log in to accept" in stranger.post(link, NEW_PASSWORD).text and not is_logged_in(stranger)
    assert "invited address" in inviter.post(link, NEW_PASSWORD).text
    assert inviter.get(neighbour.console_path()).status_code == 404
    assert owner.user.memberships.count() == 1

    browser = owner.log_in()
    assert browser.get(link).status_code == 200 and owner.user.memberships.count() == 1
    assert browser.post(link).url == acme.console_path()
    assert neighbour.console_path() in browser.get(acme.console_path()).text  # In the switcher.


def test_an_address_claimed_by_a_copied_link_gains_nothing_by_its_name(acme, neighbour):
    claimant, operator = Client(), operator_api()
    claimant.post(invite(acme)["link"], NEW_PASSWORD)
    user = f"/platform/users/{User.objects.get().id}"
    assert operator.get(user).json()["email_confirmed"] is False
    for refused in (
        neighbour.api.post("/members", INVITED),
        operator.post("/platform/tenants/neighbour/members", INVITED),
        operator.call("PATCH", user, {"is_operator": True}),
    ):
        assert refused.status_code == 409 and "copied link" in refused.text
    invite(neighbour)
    assert claimant.get(neighbour.console_path()).status_code == 404
    assert acme.api.post("/members", INVITED | {"role": "viewer"}).status_code == 200

    operator.post(f"{user}/confirm-email")
    assert neighbour.api.post("/members", INVITED).status_code == 200


def test_accepting_an_emailed_invitation_confirms_the_address(acme, neighbour, request):
    browser = Client()
    browser.post(invite(acme)["link"], NEW_PASSWORD)
    mailbox = request.getfixturevalue("mailbox")
    change_tenant(neighbour.tenant, name="Two\nBcc: lines@example.com", actor=SYSTEM)
    assert operator_api().post("/platform/tenants/neighbour/invitations", INVITED).status_code == 201
    drain("sends")
    [message] = mailbox.messages
    assert message["Subject"] == "Join Two Bcc: lines@example.com on Tenet"
    browser.post(link_in(message))
    assert User.objects.get().email_confirmed


def test_a_revoked_invitation_is_not_sent(acme, mailbox):
    acme.api.delete(f"/invitations/{invite(acme)['id']}")
    drain("sends")
    assert not mailbox.messages


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"email": "a@b.cd\nBcc: e@f.gh"}, "not an email"),
        ({"role": "owner"}, "role"),
        ({"scopes": [""]}, "scope"),
    ],
)
def test_a_bad_invitation_is_refused(acme, fields, cause):
    response = acme.api.post("/invitations", INVITED | fields)
    assert response.status_code == 422 and cause in response.text


def test_a_member_is_not_invited_again_and_invitations_are_throttled(acme):
    assert (
        acme.api.post("/invitations", INVITED | {"email": acme.member(Role.VIEWER).email}).status_code == 409
    )
    assert [acme.api.post("/invitations", INVITED).status_code for _ in range(101)] == [201] * 100 + [429]


def test_the_last_admin_stays(acme):
    last, idle = acme.member(Role.ADMIN), acme.member(Role.ADMIN)
    User.objects.filter(id=idle.id).update(is_active=False)
    path = f"/members/{last.memberships.get().id}"
    assert "last admin" in acme.api.delete(path).json()["detail"]
    assert acme.api.post("/members", {"email": last.email, "role": "agent"}).status_code == 409
    set_member(acme.tenant, acme.member(Role.AGENT), Role.ADMIN, actor=SYSTEM)
    assert acme.api.delete(path).status_code == 204


def test_a_tenants_admin_changes_only_membership(acme):
    other = Person(acme.member(Role.AGENT))
    other.enrol()
    before = User.objects.values().get(id=other.user.id)
    extra = {"role": "viewer", "password": "taken over now", "name": "x", "has_two_factor": False}
    admin = acme.console_as(Role.ADMIN)
    member = acme.console_path(f"tenants/membership/{other.user.memberships.get().id}/")
    assert acme.api.post("/members", {"email": other.user.email, **extra}).status_code == 200
    assert admin.post(f"{member}do/edit/", {"email": EMAIL, **extra}).status_code == 302
    assert admin.post(f"{member}change/", {"email": EMAIL, **extra}).status_code == 403
    for action in ("edit", "reset_password", "reset_second_factor", "confirm_email"):
        path = f"tenants/user/{other.user.id}/do/{action}/"
        assert admin.post(f"/admin/{path}", extra).status_code == 403
        assert admin.post(acme.console_path(path), extra).status_code == 404
    assert User.objects.values().get(id=other.user.id) == before
