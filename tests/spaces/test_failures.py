"""Hosted models and outside stores that are wrong, slow, forbidden or gone."""

import json
import threading

import pytest

from apps.common.errors import InvalidInput, Unavailable
from apps.common.secret import Secret
from apps.common.tenancy import outside_tenants
from apps.inference.models import Trace
from apps.inference.providers import add_provider, delete_provider
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.secrets.models import StoredSecret
from apps.sources import stores
from apps.sources.documents import put_text
from apps.sources.models import Document, Embedding, EmbeddingSpace
from apps.sources.retrieval import retrieve
from apps.sources.spaces import embedders, mirroring
from apps.sources.spaces.registry import active_space, cancel_space, change_space
from apps.sources.stores import lancedb, open_store, outside_store_of, pinecone, qdrant
from apps.sources.stores.contract import Place, Point
from apps.tenants.access import SYSTEM
from apps.tenants.models import Event
from tests.loopback import Reply, serving
from tests.scripted import fails
from tests.spaces import vendors
from tests.spaces.steps import (
    DIMENSION,
    MODEL,
    PAGES,
    found,
    learn_pages,
    retry_until_settled,
    run_daily_job,
    switch,
)
from tests.world import database_dump

servers = pytest.mark.parametrize("name", ["qdrant-server", "pinecone"])


def assert_falls_back_on_keywords(cause):
    with pytest.raises(Unavailable, match=cause):
        found("motor")
    assert [passage.title for passage in retrieve("motor", rerank=False).passages] == ["Motor"]
    assert cause in active_space().search_error


def trickle(request):
    """A reply that never ends, and is never silent for long."""

    def spaces():
        while not threading.Event().wait(0.02):
            yield b" "

    return Reply(spaces())


def test_hosted_vectors_are_normalised_and_traced(hosted):
    learn_pages()
    assert [sum(x * x for x in row.vector) for row in Embedding.objects.all()] == pytest.approx(
        [1] * 3, abs=0.01
    )
    assert active_space().multilingual and active_space().dimension == DIMENSION
    assert Trace.objects.filter(feature="embeddings", model=MODEL).count() == 1 + len(PAGES)


@pytest.mark.parametrize(
    ("vector", "cause"), [([1.0, 2.0], "gave 2 dimensions"), ([0.0] * DIMENSION, "all zeros")]
)
def test_a_wrong_vector_from_a_provider_stores_nothing(hosted, vector, cause):
    hosted.instead = lambda request: vendors.embeddings([vector])
    put_text("Motor", "Motor", PAGES["Motor"])
    retry_until_settled()
    assert (Document.objects.get().status, Embedding.objects.count()) == ("failed", 0)
    assert cause in Job.objects.get().error and cause in active_space().error


def test_a_failing_embedder_leaves_keywords_and_tells_staff_once(hosted, monkeypatch):
    learn_pages()
    hosted.instead = lambda request: fails(401)
    assert_falls_back_on_keywords(MODEL)
    monkeypatch.setattr(embedders, "QUERY_SECONDS", 0.2)
    hosted.instead = trickle
    assert_falls_back_on_keywords("the limit was")
    assert Event.objects.filter(name="search.degraded").count() == 1
    monkeypatch.undo()
    hosted.instead = None
    assert found("stalled motor")[0] == "Motor" and not active_space().search_error


def test_a_spent_budget_leaves_keywords(hosted, in_acme):
    learn_pages()
    budget = {"period": "day", "tokens": 1, "feature": "embeddings", "mode": "reject"}
    assert in_acme.api.post("/budgets", budget).status_code == 201
    hosted.server.requests.clear()
    assert_falls_back_on_keywords("has no room")
    assert hosted.texts() == []


def test_a_provider_in_use_cannot_be_deleted(hosted, in_acme):
    response = in_acme.api.delete("/providers/fake")
    assert response.status_code == 409 and MODEL in response.text
    switch(model="english")
    assert in_acme.api.delete("/providers/fake").status_code == 204


def test_a_shared_provider_that_the_operator_deletes_is_reported(hosted):
    with outside_tenants():
        shared = add_provider("ours", "openai-compatible", base_url=f"{hosted.server.url}/v1", actor=SYSTEM)
    learn_pages()
    switch(model="ours/words-8")
    with outside_tenants():
        delete_provider(shared, actor=SYSTEM)
    assert_falls_back_on_keywords("There is no provider 'ours'")


@servers
def test_a_failing_store_leaves_keywords_and_catches_up(choose_store, name, monkeypatch):
    choice, vendor = choose_store(name)
    switch(**choice)
    vendor.instead = lambda request: Reply(b"Overloaded", 503)
    learn_pages()
    assert {document.status for document in Document.objects.all()} == {"ready"}
    assert "answered 503: Overloaded" in active_space().error and Job.objects.count() == 1
    assert_falls_back_on_keywords("answered 503")
    vendor.instead = lambda request: Reply(b"<html>Sign in</html>")
    assert_falls_back_on_keywords("The reply is not one")
    with monkeypatch.context() as patch:
        for module in (qdrant, pinecone):
            patch.setattr(module, "SEARCH_SECONDS", 0.2)
        vendor.instead = trickle
        assert_falls_back_on_keywords("did not answer within 0.2 s")
    vendor.instead = None
    retry_until_settled()
    assert [len(page) for page in outside_store_of(active_space()).stamps()] == [3]
    assert not active_space().error


@servers
def test_a_store_gets_its_own_key_and_no_text(choose_store, name, monkeypatch):
    monkeypatch.setenv("PINECONE_API_KEY", "the-operators")
    monkeypatch.setenv("PINECONE_ADDITIONAL_HEADERS", json.dumps({"X-Token": "the-operators"}))
    choice, vendor = choose_store(name)
    with pytest.raises(InvalidInput, match=r"answered 401: \*\*\* is not a valid key"):
        change_space(**choice | {"credential": "mistyped"}, actor=SYSTEM)
    switch(**choice)
    put_text("id-zanzibarite", "Zanzibarite", "Zanzibarite is rare.", scopes=["zanzibarite"])
    drain()
    assert found("zanzibarite", ["zanzibarite"]) == ["Zanzibarite"]
    for request in vendor.server.requests:
        sent = f"{request.path} {request.headers} {request.body}".lower()
        assert "zanzibarite" not in sent and "the-operators" not in sent
        assert request.path != "/", "That is the version check."
    assert vendors.KEY not in database_dump()


@servers
def test_a_store_cannot_be_at_a_private_address(choose_store, name, settings):
    choice, vendor = choose_store(name)
    with serving(vendor.respond) as unlisted:
        with pytest.raises(InvalidInput, match="private address"):
            change_space(**choice | {"url": unlisted.url}, actor=SYSTEM)
        vendor.instead = lambda request: Reply(b"", 307, headers={"Location": unlisted.url + request.path})
        with pytest.raises(InvalidInput, match="answered 307"):
            change_space(**choice, actor=SYSTEM)
    assert unlisted.requests == []
    vendor.instead = None
    learn_pages()
    switch(**choice)
    settings.TENET_ALLOW_HOSTS = [
        host for host in settings.TENET_ALLOW_HOSTS if host != vendor.server.address
    ]
    assert_falls_back_on_keywords("private address")


def test_a_new_model_keeps_the_store_and_its_key(choose_store):
    choice, vendor = choose_store("qdrant-server")
    learn_pages()
    old = switch(**choice)
    with pytest.raises(InvalidInput, match="Paste it again"):
        change_space(**choice | {"credential": old.credential}, actor=SYSTEM)
    new = switch(model="fake/words-4096")
    assert (new.url, new.credential, len(vendor.names())) == (old.url, old.credential, 1)
    assert found("stalled motor")[0] == "Motor"
    StoredSecret.objects.all().delete()
    assert_falls_back_on_keywords("no such stored secret")


def test_a_removal_that_keeps_failing_can_be_given_up(choose_store):
    choice, vendor = choose_store("pinecone")
    learn_pages()
    old = switch(**choice)
    vendor.instead = lambda request: Reply(b"", 500)
    new = switch(store="pgvector")
    assert "answered 500" in EmbeddingSpace.objects.get(id=old.id).error
    cancel_space(old, actor=SYSTEM)
    retry_until_settled()
    assert EmbeddingSpace.objects.get() == new and not (Job.objects.exists() or StoredSecret.objects.exists())


def test_a_store_that_talks_nonsense_changes_no_result_and_holds_no_worker(choose_store, monkeypatch):
    choice, vendor = choose_store("pinecone")
    learn_pages()
    switch(**choice)
    nonsense = {
        "/query": {"matches": [{"id": name, "score": 1} for name in ("-1", "999999", "9" * 30)]},
        "/vectors/list": {"vectors": [], "pagination": {"next": "for ever"}},
    }
    vendor.instead = lambda request: (body := nonsense.get(request.path.partition("?")[0])) and Reply(body)
    assert found("stalled motor", limit=2)[0] == "Motor"
    monkeypatch.setattr(mirroring, "LISTING_SECONDS", 0)
    run_daily_job()
    assert not Job.objects.exists()


def test_a_pinecone_index_must_have_the_models_dimension(choose_store):
    with pytest.raises(InvalidInput, match="index has 256 dimensions, and the model gives 384"):
        change_space(model="english", **choose_store("pinecone")[0], actor=SYSTEM)


def test_large_vectors_reach_pinecone_within_its_request_limit(serve):
    vendor = serve(vendors.Pinecone(3072))
    store = open_store("pinecone", Place("large", 3072, vendor.server.url, Secret(vendors.KEY)))
    store.put([Point(chunk, [-0.012345678901234567] * 3072, ["public"], "") for chunk in range(40)])
    assert len(vendor.namespaces["large"]) == 40


@pytest.mark.parametrize("kind", ["qdrant", "lancedb"])
def test_a_local_store_takes_readers_beside_its_writer(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("TENET_HOME", str(tmp_path))
    monkeypatch.setattr(qdrant, "SEARCH_SECONDS", 60)
    monkeypatch.setattr(lancedb, "COMPACT_AFTER_WRITES", 3)
    store, seen = open_store(kind, Place("shared", 2)), []
    store.create()
    store.put([Point(1, [1.0, 0.0], ["public"], "")])

    def read():
        seen.extend(store.nearest([1.0, 0.0], scopes=[], limit=1) for _ in range(5))

    readers = [threading.Thread(target=read) for _ in range(2)]
    for reader in readers:
        reader.start()
    for chunk in range(2, 8):
        store.put([Point(chunk, [0.0, 1.0], ["public"], "")])
    for reader in readers:
        reader.join()
    assert seen == [[1]] * 10
    store.drop()
    with pytest.raises(Unavailable, match="folder is missing"):
        store.nearest([1.0, 0.0], scopes=[], limit=1)
    store.drop()
    assert list(tmp_path.glob("vectors/*")) == []


def test_a_missing_sdk_is_named_with_its_command(in_acme, monkeypatch):
    monkeypatch.setattr(stores, "find_spec", lambda name: None)
    with pytest.raises(Unavailable, match=r"`\./run install lancedb`"):
        change_space(store="lancedb", actor=SYSTEM)
