import json

import pytest
from django.conf import settings
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from apps.desk.socket import NOT_ADMITTED
from apps.tenants.models import Membership, Role, TwoFactorRule
from tests.desk.steps import hand_off


@pytest.fixture
def listen(web):
    def opened(console, *, slug="acme", origin=web):
        cookie = console.cookies[settings.SESSION_COOKIE_NAME].value if console else ""
        headers = {"Cookie": f"{settings.SESSION_COOKIE_NAME}={cookie}"}
        return connect(f"ws{web[4:]}/ws/desk/{slug}", origin=origin, additional_headers=headers, proxy=None)

    return opened


def test_only_a_member_on_the_consoles_own_page_gets_in(acme, neighbour, listen):
    console = acme.console_as(Role.VIEWER)
    with listen(console):
        pass
    for who, options in [
        (None, {}),
        (neighbour.console_as(Role.ADMIN), {}),
        (console, {"slug": "nowhere"}),
        (console, {"origin": None}),
        (console, {"origin": "https://example.com"}),
        (console, {"origin": "http://127.0.0.1:1"}),
    ]:
        with pytest.raises(InvalidStatus, match="403"), listen(who, **options):
            pass


def test_it_tells_only_of_the_tenants_conversations_within_the_members_scopes(in_acme, neighbour, listen):
    with listen(in_acme.console_as(Role.AGENT)) as socket:
        with neighbour.enter():
            hand_off()
        hand_off(scopes=["vip"])
        visible = hand_off()
        news = json.loads(socket.recv(60))
    assert news == {"type": "changed", "conversations": [str(visible.conversation_id)]}


@pytest.mark.parametrize(
    "shut_out",
    [
        lambda console: console.logout(),
        lambda console: Membership.objects.all().delete(),
        lambda console: TwoFactorRule.objects.create(),
    ],
    ids=["logout", "removal", "two-factor rule"],
)
def test_the_gate_is_asked_again_before_each_push(in_acme, listen, shut_out):
    console = in_acme.console_as(Role.AGENT)
    with listen(console) as socket:
        shut_out(console)
        hand_off()
        with pytest.raises(ConnectionClosed) as closed:
            socket.recv(60)
    assert closed.value.rcvd.code == NOT_ADMITTED
