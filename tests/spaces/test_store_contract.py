"""What every store must do. A search falls back on PostgreSQL, so these tests also ask the store itself."""

import numpy as np
import pytest

from apps.common.folders import home_folder
from apps.common.tenancy import outside_tenants
from apps.inference.providers import add_provider
from apps.jobs.models import Job
from apps.jobs.runner import drain, run_next
from apps.secrets.models import StoredSecret
from apps.sources.documents import change_document, delete_document, put_text
from apps.sources.models import Chunk, Document, Embedding, EmbeddingSpace
from apps.sources.spaces import mirroring
from apps.sources.spaces.dense import check_vector, search_vectors
from apps.sources.spaces.registry import active_space
from apps.sources.stores import outside_store_of, pgvector, pinecone, place_of, qdrant, store_of
from apps.sources.stores.contract import Point
from apps.tenants.access import SYSTEM
from apps.tenants.lifecycle import create_tenant, delete_tenant
from tests.spaces.steps import (
    DIMENSION,
    MODEL,
    PAGES,
    found,
    hnsw_indexes,
    learn_pages,
    retry_until_settled,
    run_daily_job,
    switch,
)
from tests.spaces.vendors import counted
from tests.world import World

OUTSIDE = ["qdrant", "qdrant-server", "lancedb", "pinecone"]
every_store = pytest.mark.parametrize("name", ["pgvector", *OUTSIDE])
outside_stores = pytest.mark.parametrize("name", OUTSIDE)


@pytest.fixture
def vendor(choose_store, name):
    """The tenant uses the store. It is None for one with no server."""
    choice, vendor = choose_store(name)
    if name != "pgvector":
        switch(**choice)
    return vendor


def proposed(query, scopes=(), limit=10):
    """The titles that the store itself gives."""
    chunks = store_of(active_space()).nearest(
        check_vector(counted(query, DIMENSION)), scopes=scopes, limit=limit
    )
    titles = dict(Chunk.objects.values_list("id", "document__title"))
    return [titles.get(chunk, "deleted") for chunk in chunks]


def held():
    return {
        chunk: stamp for page in outside_store_of(active_space()).stamps() for chunk, stamp in page.items()
    }


def index_names(vendor):
    return vendor.names() if vendor else [folder.name for folder in home_folder().glob("vectors/*")]


@every_store
def test_it_follows_every_change_to_documents(vendor):
    assert proposed("anything") == found("anything") == []
    pages = learn_pages()
    assert proposed("stalled motor", limit=1) == found("stalled motor", limit=1) == ["Motor"]
    odd_scope = "o'brien\"]) OR (1=1 --"
    change_document(pages["Motor"], scopes=[odd_scope, "staff"], actor=SYSTEM)
    change_document(pages["Hours"], enabled=False, actor=SYSTEM)
    put_text("Refunds", "Credit", "Vouchers replace refunds.")
    drain()
    assert proposed("stalled motor") == proposed("stalled motor", ["public", "gold"]) == ["Credit"]
    assert proposed("stalled motor", [odd_scope]) == found("stalled motor", ["staff"]) == ["Motor", "Credit"]
    change_document(pages["Hours"], enabled=True, actor=SYSTEM)
    delete_document(pages["Refunds"], actor=SYSTEM)
    drain()
    assert proposed("vouchers") == found("vouchers") == ["Hours"]
    assert not Job.objects.exists()


@every_store
def test_a_narrow_scope_gets_full_results_and_a_wide_one_the_nearest(vendor, monkeypatch):
    monkeypatch.setattr(pgvector, "EXACT_UP_TO", 100)
    chance, space = np.random.default_rng(1), active_space()
    directions = chance.normal(size=(8, DIMENSION))

    def vectors(count):
        return np.array([check_vector(row) for row in chance.normal(size=(count, 8)) @ directions])

    stored = {}
    for scope, count in (("wide", 120), ("narrow", 5)):
        document = Document.objects.create(external_id=scope, scopes=[scope], status="ready")
        chunks = Chunk.objects.bulk_create(Chunk(document=document, start=n, end=n + 1) for n in range(count))
        stored[scope] = np.array([chunk.id for chunk in chunks]), vectors(count)
        rows = zip(chunks, stored[scope][1], strict=True)
        Embedding.objects.bulk_create(Embedding(chunk=chunk, space=space, vector=row) for chunk, row in rows)
    run_daily_job()
    [query] = vectors(1)
    for scope, limit in (("narrow", 4), ("wide", 20)):
        ids, rows = stored[scope]
        nearest = store_of(space).nearest(query.tolist(), scopes=[scope], limit=limit)
        assert len(nearest) == limit
        assert len(set(nearest) & set(ids[np.argsort(-rows @ query)[:limit]])) >= 0.95 * limit
        scores = search_vectors(space, query.tolist(), scopes=[scope], limit=limit)
        assert list(scores.values())[:4] == pytest.approx(sorted(rows @ query)[::-1][:4], abs=0.002)


@outside_stores
def test_a_store_that_lags_neither_brings_text_back_nor_hides_it(vendor):
    pages = learn_pages()
    put_text("Locks", "Locks", "Every padlock has two keys.")
    run_next("indexing", only={"kind": "document.index"})
    assert "Locks" not in proposed("padlock keys") and found("padlock keys", limit=1) == ["Locks"]
    delete_document(pages["Refunds"], actor=SYSTEM)
    change_document(pages["Motor"], scopes=["staff"], actor=SYSTEM)
    change_document(pages["Hours"], enabled=False, actor=SYSTEM)
    assert sorted(proposed("anything")) == ["Hours", "Motor", "deleted"]
    for text in PAGES.values():
        assert found(text) == found(text, limit=1) == ["Locks"]


@outside_stores
def test_the_daily_job_puts_a_store_right(vendor, monkeypatch):
    for module in (qdrant, pinecone):
        monkeypatch.setattr(module, "PAGE", 2)
    learn_pages()
    right, store = held(), outside_store_of(active_space())
    lost, altered, _ = sorted(right)
    store.remove([lost])
    store.put([Point(chunk, [1.0] * DIMENSION, ["public"], "other") for chunk in (altered, 999_999)])
    run_daily_job()
    assert held() == right
    store.drop()
    run_daily_job()
    assert held() == right and proposed("stalled motor", limit=1) == ["Motor"]


@outside_stores
def test_changing_only_the_store_embeds_nothing_and_leaves_nothing(hosted, choose_store, name, monkeypatch):
    monkeypatch.setattr(mirroring, "POINTS_PER_JOB", 2)
    choice, vendor = choose_store(name)
    hours = change_document(learn_pages()["Hours"], enabled=False, actor=SYSTEM)
    hosted.server.requests.clear()
    space = switch(**choice)
    change_document(hours, enabled=True, actor=SYSTEM)
    drain()
    assert len(held()) == 3 and hnsw_indexes() == []
    assert index_names(vendor) == [place_of(space).name]
    switch(store="pgvector")
    assert (hosted.texts(), index_names(vendor), StoredSecret.objects.count()) == ([], [], 0)
    assert (EmbeddingSpace.objects.count(), Embedding.objects.count(), len(hnsw_indexes())) == (1, 3, 1)


@pytest.mark.parametrize("name", ["qdrant", "lancedb", "pinecone"])
def test_tenants_in_one_store_are_apart_and_an_index_goes_with_its_tenant(hosted, choose_store, name):
    choice, vendor = choose_store(name)
    own = place_of(switch(**choice)).name
    learn_pages()
    with outside_tenants():
        other = World(create_tenant("short-lived"))
    with other.enter():
        add_provider("fake", "openai-compatible", base_url=f"{hosted.server.url}/v1", actor=SYSTEM)
        theirs = place_of(switch(model=MODEL, **choice)).name
    other.learn("Refunds take a year.")
    drain()
    assert other.tenant.id.hex in theirs and set(index_names(vendor)) == {own, theirs} and len(held()) == 3
    with outside_tenants():
        delete_tenant(other.tenant, actor=SYSTEM)
        drain()
        assert index_names(vendor) == [own]
        retry_until_settled()
        assert not Job.objects.exists() and not StoredSecret.objects.exists()
