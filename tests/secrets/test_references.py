"""Invariant 7: references are resolved for each call, and a tenant's only inside its namespace."""

import json
import logging
import os
import time

import pytest

from apps.common.errors import InvalidInput
from apps.common.tenancy import outside_tenants
from apps.secrets import aws
from apps.secrets.namespaces import Namespace, parse_reference
from apps.secrets.references import SecretUnavailable, resolve
from apps.secrets.store import keep_credential
from apps.tenants.access import SYSTEM


def keep(value):
    return keep_credential(value, label="Test", actor=SYSTEM)


def assert_only_the_platform_reads(reference, advice):
    with pytest.raises(InvalidInput, match=advice):
        keep(reference)
    with pytest.raises(SecretUnavailable, match=advice):
        resolve(reference)
    with outside_tenants():
        assert resolve(keep(reference)).reveal() == "not-yours"


def test_a_variable_is_read_for_each_call(in_acme, monkeypatch):
    reference = keep(" env://TENET_SECRET_ACME__KEY\n")
    assert reference == "env://TENET_SECRET_ACME__KEY"
    with pytest.raises(SecretUnavailable, match=r"TENET_SECRET_ACME__KEY.*not set"):
        resolve(reference)
    for value in ("first", "second"):
        monkeypatch.setenv("TENET_SECRET_ACME__KEY", value)
        assert resolve(reference).reveal() == value


@pytest.mark.parametrize(
    "name",
    ["VENDOR_KEY", "TENET_SECRET_ACME_EU__KEY", "TENET_SECRET_ACME_KEY", "TENET_SECRET_NEIGHBOUR__KEY"],
)
def test_a_tenant_reads_no_variable_outside_its_namespace(in_acme, monkeypatch, name):
    monkeypatch.setenv(name, "not-yours")
    assert_only_the_platform_reads(f"env://{name}", "Write env://TENET_SECRET_ACME__NAME")


def test_no_name_is_in_two_namespaces():
    slugs = ["a", "a-b", "a-b-key", "ab", "key"]

    def owners(text):
        for slug in slugs:
            try:
                Namespace(slug).check(parse_reference(text))
            except InvalidInput:
                continue
            yield slug

    for slug in slugs:
        for name in ("KEY", "B_KEY", "B__KEY", "_B__KEY"):
            assert list(owners(f"env://TENET_SECRET_{slug.upper().replace('-', '_')}__{name}")) == [slug]
            assert list(owners(f"aws-sm://tenet/{slug}/{name}")) == [slug]
    assert not list(owners("env://TENET_SECRET_KEY"))


@pytest.mark.parametrize(
    "saved", [b"sk-1", b"sk-1\n", b"sk-1\r\n", b"\xef\xbb\xbfsk-1\r\n", b"sk-1\r", b" sk-1 \n\n"]
)
def test_a_file_gives_the_clean_value_and_can_be_replaced(folder, in_acme, saved):
    file = folder / "acme" / "my key é"
    file.write_bytes(saved)
    assert resolve(keep("file://my key é")).reveal() == resolve(keep(f"file://{file}")).reveal() == "sk-1"
    file.write_text("sk-2")
    assert resolve("file://my key é").reveal() == "sk-2"


def test_a_tenant_reads_no_file_outside_its_folder(folder, in_acme):
    for other in ("neighbour", "acme-eu"):
        (folder / other / "key").write_text("not-yours")
    (folder / "acme" / "link").symlink_to(folder / "neighbour" / "key")
    (folder / "acme" / "linked").symlink_to(folder / "neighbour")
    for path in ("neighbour/key", "acme-eu/key", "acme/../neighbour/key", "acme/link", "acme/linked/key"):
        assert_only_the_platform_reads(f"file://{folder}/{path}", "secrets/acme/")
    with pytest.raises(SecretUnavailable, match="namespace"):
        resolve("file://../neighbour/key")


def test_a_link_made_after_saving_is_followed_only_within_the_folder(folder, in_acme):
    reference, link = keep("file://key"), folder / "acme" / "key"
    for slug in ("acme", "neighbour"):
        (folder / slug / "real").write_text(slug)
    link.symlink_to("real")
    assert resolve(reference).reveal() == "acme"
    link.unlink()
    link.symlink_to("../neighbour/real")
    with pytest.raises(SecretUnavailable, match="namespace"):
        resolve(reference)


def test_a_tenants_folder_cannot_be_a_link(folder, in_acme):
    (folder / "neighbour" / "key").write_text("not-yours")
    (folder / "acme").rmdir()
    (folder / "acme").symlink_to("neighbour")
    with pytest.raises(SecretUnavailable, match="namespace"):
        resolve("file://key")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "not a regular file"),
        (os.mkfifo, "not a regular file"),
        (lambda path: path.symlink_to(path), "not a regular file"),
        (lambda path: path.write_text("\n"), "empty"),
        (lambda path: path.write_text("sk-1" * 20_000), "larger than the limit"),
        (lambda path: path.write_text("sk-1\nsk-2"), "line break"),
        (lambda path: path.write_text("sk-1", encoding="utf-16"), "not UTF-8"),
    ],
)
def test_an_unusable_file_is_explained(folder, in_acme, make, cause):
    make(folder / "acme" / "key")
    with pytest.raises(SecretUnavailable, match=cause) as raised:
        resolve("file://key")
    assert "sk-1" not in str(raised.value)


@pytest.mark.parametrize("text", ["", "sk-1", "env://", "file://a\x00", "file://" + "a" * 900, "store://1"])
def test_a_malformed_reference_is_unavailable(folder, in_acme, text):
    with pytest.raises(SecretUnavailable) as raised:
        resolve(text)
    assert "sk-1" not in str(raised.value)


def test_aws_is_read_again_after_the_cache_expires_and_is_not_logged(
    in_acme, secrets_manager, monkeypatch, caplog
):
    caplog.set_level(logging.DEBUG)
    reference = keep("aws-sm://tenet/acme/keys#openai")
    for value in ("sk-first", "sk-second"):
        secrets_manager.held["tenet/acme/keys"] = {"SecretString": json.dumps({"openai": value}, indent=2)}
        assert resolve(reference).reveal() == "sk-first"
    [request] = secrets_manager.requests
    assert "Credential=DECOYKEYID/" in request.headers["Authorization"]
    now = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: now() + aws.CACHE_SECONDS)
    assert resolve(reference).reveal() == "sk-second"
    assert "GetSecretValue" in caplog.text
    assert "sk-first" not in caplog.text and "sk-second" not in caplog.text


@pytest.mark.parametrize(
    "name",
    ["platform", "tenet/acme-eu/key", "tenet/acme", "arn:aws:secretsmanager:eu-west-1:1:secret:tenet/acme/a"],
)
def test_a_tenant_reads_no_aws_secret_outside_its_prefix_even_a_cached_one(in_acme, secrets_manager, name):
    secrets_manager.held[name] = {"SecretString": "not-yours"}
    for _ in range(2):
        assert_only_the_platform_reads(f"aws-sm://{name}", "Write aws-sm://tenet/acme/NAME")
    assert len(secrets_manager.requests) == 1


@pytest.mark.parametrize(
    ("held", "cause"),
    [
        ({"__type": "AccessDeniedException", "Message": "Role sk-1 may not."}, "AccessDeniedException"),
        ({"SecretBinary": "c2stMQ=="}, "binary"),
        ({"SecretString": "sk-1"}, "not a JSON object"),
        ({"SecretString": '{"other": "sk-1"}'}, "no text under the key 'key'"),
    ],
)
def test_an_unusable_aws_secret_is_explained(in_acme, secrets_manager, held, cause):
    secrets_manager.held["tenet/acme/a"] = held
    with pytest.raises(SecretUnavailable, match=cause) as raised:
        resolve("aws-sm://tenet/acme/a#key")
    assert "sk-1" not in str(raised.value)


def test_a_machine_with_no_aws_region_is_explained(in_acme, secrets_manager, monkeypatch):
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    with pytest.raises(SecretUnavailable, match="NoRegionError"):
        resolve("aws-sm://tenet/acme/a")
