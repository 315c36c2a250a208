"""Invariant 7: a pasted key is encrypted, bound to its tenant and never shown again."""

import base64
import copy
import json
import logging
import pickle

import pytest

from apps.common.errors import Forbidden, InvalidInput
from apps.common.tenancy import outside_tenants
from apps.secrets.models import StoredSecret
from apps.secrets.references import SecretUnavailable, resolve
from apps.secrets.store import forget_credential, keep_credential
from apps.tenants.access import SYSTEM, Actor
from apps.tenants.models import AuditEvent, Role
from tests.world import UserFactory, database_dump, operator_api, signed_in

KEY = "sk-quetzalcoatlus"


def keep(value=KEY):
    return keep_credential(value, label="Provider main", actor=SYSTEM)


@pytest.mark.parametrize(
    "value", [KEY, "AKIA1:a/b+c", "user:pass", "$2b$12$abc", '{"uri": "https://a"}', "envy-1"]
)
def test_a_pasted_key_is_trimmed_and_stored(in_acme, value):
    reference = keep(f"\ufeff {value}\r\n")
    assert reference.startswith("store://") and resolve(reference).reveal() == value


@pytest.mark.parametrize(
    "value",
    [
        *(
            f"{start}{KEY}"
            for start in ["ENV://", "vault://", "env:", "env//", "file:/", '"env://', "env://"]
        ),
        *(f"{KEY}{control}x" for control in ["\n", "\x00", "\x1b", "\u200b", "\ud800"]),
        *["${VENDOR_KEY}", "$VENDOR_KEY", "store://nonsense", " ", pytest.param(KEY * 1000, id="long")],
    ],
    ids=ascii,
)
def test_a_mistyped_reference_or_damaged_key_is_refused_without_repeating_it(in_acme, value):
    with pytest.raises(InvalidInput) as raised:
        keep(value)
    assert KEY not in str(raised.value) and not StoredSecret.objects.exists()


def test_only_an_admin_keeps_a_credential(in_acme):
    with pytest.raises(Forbidden):
        keep_credential(KEY, label="Test", actor=Actor.of(in_acme.member(Role.AGENT)))


def test_a_secret_goes_when_its_last_holder_forgets_it(in_acme):
    reference = keep()
    assert keep(reference) == reference
    for forgotten in ("", "env://TENET_SECRET_ACME__KEY", reference):
        forget_credential(forgotten)
        assert resolve(reference).reveal() == KEY
    for _ in range(2):
        forget_credential(reference)
        assert not StoredSecret.objects.exists()


def test_a_stored_secret_opens_only_for_its_tenant_even_if_its_row_is_copied(acme, neighbour):
    with acme.enter():
        reference, row = keep(), StoredSecret.objects.get()
    for elsewhere in (neighbour.enter, outside_tenants):
        with elsewhere():
            with pytest.raises(InvalidInput, match="no such stored secret"):
                keep(reference)
            with pytest.raises(SecretUnavailable, match="no such stored secret"):
                resolve(reference)
            forget_credential(reference)
            row.save(force_insert=True)
            with pytest.raises(SecretUnavailable, match="copied from elsewhere"):
                resolve(reference)
    assert neighbour.api.call("PUT", f"/secrets/{row.id}", {"value": "theirs"}).status_code == 200
    with acme.enter():
        assert resolve(reference).reveal() == KEY


def test_a_resolved_secret_cannot_be_printed_or_serialised(in_acme):
    secret = resolve(keep())
    assert KEY not in f"{secret} {secret!r} {[secret]}"
    for serialise in (json.dumps, pickle.dumps, copy.deepcopy, vars):
        with pytest.raises(TypeError):
            serialise(secret)


@pytest.mark.parametrize("of_platform", [False, True])
def test_a_pasted_key_is_in_no_dump_log_audit_event_response_or_form(acme, neighbour, caplog, of_platform):
    caplog.set_level(logging.DEBUG)
    if of_platform:
        api, path, inside = operator_api(), "/platform/secrets", outside_tenants
        console, page = signed_in(UserFactory(is_operator=True)), "/admin/secrets/storedsecret/"
    else:
        api, path, inside = acme.api, "/secrets", acme.enter
        console, page = acme.console_as(Role.ADMIN), acme.console_path("secrets/storedsecret/")
    with inside():
        reference = keep()
    [listed] = api.get(path).json()["items"]
    assert listed.keys() == {"id", "label", "reference", "changed_at"} and listed["reference"] == reference
    row, form = f"{path}/{listed['id']}", f"{page}{listed['id']}/do/replace/"
    seen = [database_dump()]

    def expect(response, status, value):
        assert response.status_code == status
        seen.extend([response.text, database_dump()])
        with inside():
            assert resolve(reference).reveal() == value

    expect(neighbour.api.call("PUT", f"/secrets/{listed['id']}", {"value": "theirs"}), 404, KEY)
    for bad in ([KEY], f"{KEY}\nx", f"{KEY}\x00", f"vault://{KEY}"):
        expect(api.call("PUT", row, {"value": bad}), 422, KEY)
    for bad in (f"{KEY}\tx", f"{KEY}\x00", f"vault://{KEY}"):
        expect(console.post(form, {"value": bad}), 200, KEY)
    expect(api.call("PUT", row, {"value": f"{KEY}-2"}), 200, f"{KEY}-2")
    expect(console.post(form, {"value": f"{KEY}-3"}, follow=True), 200, f"{KEY}-3")
    for response in (console.get(page), console.get(form), api.get(path)):
        expect(response, 200, f"{KEY}-3")

    assert api.get(path).json()["items"][0]["changed_at"] > listed["changed_at"]
    assert AuditEvent.objects.filter(action="secret.replaced").count() == 2
    everything = "".join([*seen, caplog.text])
    for spelling in (KEY, KEY.encode().hex(), base64.b64encode(KEY.encode()[:15]).decode()):
        assert spelling not in everything
