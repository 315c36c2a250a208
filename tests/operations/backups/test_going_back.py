"""What was revoked or erased after the backup was made."""

import pytest

from apps.conversations.inbound import start_conversation
from apps.operations.customers.erasing import erase_customer
from apps.operations.customers.finding import WhichCustomer
from apps.tenants.access import SYSTEM
from apps.tenants.keys import authenticate_key, revoke_key
from apps.tenants.lifecycle import create_tenant, delete_tenant
from apps.tenants.models import Role
from tests.operations.installations import succeeds
from tests.world import World, operator_api


def erase(conversation):
    erase_customer(WhichCustomer(conversation_id=str(conversation.id)), actor=SYSTEM)


@pytest.mark.parametrize("only", [[], ["--tenant", "acme"]])
def test_revoked_keys_stay_revoked_and_erased_customers_are_named(acme, file, only):
    kept, leaked, operators = acme.api, acme.api_as(Role.ADMIN), operator_api()
    with acme.enter():
        erased, staying = (start_conversation("api", actor=SYSTEM) for _ in range(2))
    succeeds("backup", file)
    revoke_key(authenticate_key(operators.key), actor=SYSTEM)
    with acme.enter():
        revoke_key(authenticate_key(leaked.key), actor=SYSTEM)
        erase(erased)
        erase(newcomer := start_conversation("api", actor=SYSTEM))

    printed = succeeds("restore", file, "--replace", *only)

    assert [api.get("/documents").status_code for api in (kept, leaked, operators)] == [200, 401, 401]
    assert "tenet customer erase --tenant acme --id" in printed
    assert [str(each.customer_id) in printed for each in (erased, staying, newcomer)] == [True, False, False]
    assert "revoked or erased" not in printed


def test_with_nothing_to_compare_the_operator_is_told(database, file):
    world = World(create_tenant("brief"))
    succeeds("backup", file, "--tenant", "brief")
    delete_tenant(world.tenant, actor=SYSTEM)
    assert "cannot tell what was revoked or erased in brief" in succeeds("restore", file)
