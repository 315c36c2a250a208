"""Every use of Django's storage, with the operator's own bucket, which TENET_ALLOW_HOSTS does not list."""

import gzip
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.common.errors import InvalidInput
from apps.common.tenancy import outside_tenants
from apps.inference.models import Trace
from apps.inference.traces import apply_retention
from apps.jobs.runner import drain
from apps.sources.sync.download import put_url
from apps.tenants.access import SYSTEM
from apps.tenants.lifecycle import create_tenant, delete_tenant
from tenet.environment import file_storage
from tests.loopback import serving
from tests.sync.places import S3, Synced, plain


@pytest.fixture
def storage(settings, monkeypatch):
    s3 = S3()
    with serving(s3.respond) as server:
        handler = server.RequestHandlerClass
        monkeypatch.setattr(handler, "do_HEAD", handler.answer, raising=False)
        for name, value in {
            "TENET_STORAGE_URL": "s3://docs/tenet/",
            "AWS_ENDPOINT_URL_S3": server.url,
            "AWS_DEFAULT_REGION": "eu-west-1",
            "AWS_ACCESS_KEY_ID": "operator",
            "AWS_SECRET_ACCESS_KEY": "secret",
        }.items():
            monkeypatch.setenv(name, value)
        settings.STORAGES = settings.STORAGES | {"default": file_storage()}
        yield s3


def test_originals_staged_pages_and_archives_are_kept_in_s3_and_go_with_their_tenant(
    in_acme, storage, site, settings, model
):
    settings.TENET_ALLOW_HOSTS = [site.server.address, model.server.address]
    site.pages = {"/hours.txt": plain("We open at nine."), "/fees.txt": plain("Returns are free.")}
    source, fetched = Synced(in_acme, site.url, "/hours.txt"), put_url(f"{site.url}/fees.txt", actor=SYSTEM)
    drain("indexing")
    assert source.documents["/hours.txt"].text == "We open at nine."
    assert sorted(storage.objects.values()) == [b"Returns are free.", b"We open at nine."]
    assert all(key.startswith(f"tenet/{in_acme.tenant.schema_name}/documents/") for key in storage.objects)
    assert not settings.MEDIA_ROOT.exists()

    in_acme.api.delete(f"/documents/{fetched.id}")
    drain("indexing")
    assert list(storage.objects.values()) == [b"We open at nine."]

    provider = {"name": "own", "kind": "openai-compatible", "base_url": f"{model.server.url}/v1"}
    in_acme.api.post("/providers", provider)
    in_acme.api.call("PUT", "/routes/chat", {"models": ["own/small"]})
    in_acme.api.post("/chat", {"messages": [{"role": "user", "content": "Hello"}]})
    Trace.objects.update(created_at=timezone.now() - timedelta(days=400))
    trace_id = Trace.objects.get().id
    apply_retention()
    [archive] = [content for key, content in storage.objects.items() if "/traces/" in key]
    assert str(trace_id) in gzip.decompress(archive).decode()

    with outside_tenants():
        leaving = create_tenant("leaving")
    names = ["documents/a", "documents/b", "documents/c", "sync/run/1", "traces/old.jsonl.gz"]
    others = storage.objects | {f"tenet/{leaving.schema_name}2/documents/a": b"x"}
    storage.objects = others | {f"tenet/{leaving.schema_name}/{name}": b"x" for name in names}
    with outside_tenants():
        delete_tenant(leaving, actor=SYSTEM)
    drain("indexing")
    assert storage.objects == others


@pytest.mark.parametrize(
    "value", ["docs", "https://docs.example.com", "s3://key:secret@docs", "s3://docs?x=1"]
)
def test_a_wrong_storage_address_is_named(monkeypatch, value):
    monkeypatch.setenv("TENET_STORAGE_URL", value)
    with pytest.raises(InvalidInput, match="TENET_STORAGE_URL must look like"):
        file_storage()
