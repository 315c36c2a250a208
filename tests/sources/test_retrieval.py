import math
from collections import Counter

import numpy as np
import pytest
from django.db import connection

from apps.common.errors import InvalidInput
from apps.common.words import terms
from apps.inference.local.encoder import Encoder
from apps.sources import keyword, retrieval
from apps.sources.documents import put_text
from apps.sources.models import Chunk, Document, Embedding
from apps.sources.postings import add_postings
from apps.sources.retrieval import MODES, retrieve
from apps.sources.spaces import dense
from apps.sources.spaces.registry import active_space
from apps.sources.stores import pgvector
from apps.sources.values import Utterance

PAGES = {
    "Shipping": "Shipping to Germany costs 5 euros. Shipping to Norway costs 20 euros.",
    "Warranty": "The warranty lasts two years. In Norway the warranty lasts five years.",
    "Errors": "Error E-4021 means that the motor has failed.",
    "返品": "返品は商品到着後三十日以内に受け付けます。",
}


@pytest.fixture
def shop(in_acme):
    for title, text in PAGES.items():
        in_acme.learn(text, title=title)
    return in_acme


def titles(query, **options):
    return [passage.title for passage in retrieve(query, **options).passages]


def test_it_finds_by_meaning_by_code_and_in_spite_of_slips(shop):
    assert titles("what does delivery cost", mode="dense")[0] == "Shipping"
    assert titles("e4021", mode="keyword") == ["Errors"]
    assert titles("返品できますか", mode="keyword") == ["返品"]
    assert [found.title for found in retrieve("warrenty").stages["keyword"]] == ["Warranty"]


def test_keyword_scores_are_bm25(shop):
    counts = {title: Counter(terms(f"{title}\n{text}")) for title, text in PAGES.items()}
    mean_length = sum(count.total() for count in counts.values()) / len(counts)

    def bm25(count, term):
        holding = sum(term in other for other in counts.values())
        rarity = math.log(1 + (len(counts) - holding + 0.5) / (holding + 0.5))
        return rarity * count[term] * 2.2 / (count[term] + 1.2 * (0.25 + 0.75 * count.total() / mean_length))

    expected = {
        title: bm25(counts[title], "norway") + bm25(counts[title], "ship") for title in list(PAGES)[:2]
    }
    found = retrieve("shipping Norway", mode="keyword", rerank=False).passages
    assert {passage.title: passage.score for passage in found} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("earlier", "question", "title"),
    [
        ("How much is shipping?", "And in Norway?", "Shipping"),
        ("How long is the warranty?", "And in Norway?", "Warranty"),
        ("How long is the warranty?", "Why has my motor failed?", "Errors"),
    ],
)
def test_history_settles_a_follow_up_but_not_a_new_subject(shop, earlier, question, title):
    assert titles(question, history=[Utterance("user", earlier)])[0] == title


@pytest.mark.parametrize("mode", MODES)
def test_only_ready_documents_within_the_scopes_are_found(in_acme, neighbour, mode):
    neighbour.learn("Refunds take a year.", title="Neighbour")
    in_acme.learn("Refunds take a week.", title="Public")
    in_acme.learn("Refunds take a day.", title="Gold", scopes=["gold", "staff"])
    unfinished = in_acme.learn("Refunds take an hour.", title="Unfinished")
    Document.objects.filter(id=unfinished.id).update(status=Document.Status.PENDING)
    assert titles("refunds", mode=mode) == titles("refunds", mode=mode, scopes=["silver"]) == ["Public"]
    assert sorted(titles("refunds", mode=mode, scopes=["gold"])) == ["Gold", "Public"]


@pytest.mark.parametrize("query", ["the", "?", "50% isn't {it} \\ %(x)s", "x" * 16_000, "ab1 " * 4_000])
def test_odd_queries_are_just_queries(shop, query):
    assert len(titles(query, limit=2)) == 2


def test_an_empty_tenant_finds_nothing(in_acme):
    assert titles("refunds") == []


def test_an_unknown_mode_is_refused(in_acme):
    with pytest.raises(InvalidInput, match="hybrid, keyword, dense"):
        retrieve("refunds", mode="magic")


def test_plain_keyword_search_uses_no_model(shop, monkeypatch):
    for name in ("search_meaning", "reranker", "in_their_words"):
        monkeypatch.delattr(retrieval, name)
    assert titles("motor", mode="keyword", rerank=False) == ["Errors"]


def test_no_connection_is_held_while_a_model_runs(shop, monkeypatch):
    held, run = [], Encoder.run
    monkeypatch.setattr(Encoder, "run", lambda *call: held.append(connection.connection) or run(*call))
    retrieve("warrenty")
    assert set(held) == {None}


def test_a_passage_comes_with_the_text_around_it(in_acme):
    text = "\n\n".join(f"## Part {n}\n\n" + f"The 🚲 code{n} is one of many here. " * 9 for n in range(12))
    in_acme.learn(text)
    best = retrieve("code6", mode="keyword", rerank=False).passages[0]
    assert "Part 5" in best.before
    assert "Part 7" in best.after
    assert text[best.piece.start - len(best.before) :].startswith(best.before + best.piece.text + best.after)


def unit_vectors(chance, count):
    """Like real embeddings, they vary in far fewer directions than they have dimensions."""
    vectors = chance.normal(size=(count, 12)) @ np.random.default_rng(0).normal(size=(12, 384))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def store(scope, vectors, text):
    document = put_text(scope, scope, text, scopes=[scope])
    Document.objects.filter(id=document.id).update(status=Document.Status.READY)
    chunks = Chunk.objects.bulk_create(
        Chunk(document=document, start=at, end=at + 1, text=text) for at in range(len(vectors))
    )
    add_postings({row.id: text for row in chunks})
    space = active_space()
    rows = (Embedding(chunk=row, space=space, vector=v) for row, v in zip(chunks, vectors, strict=True))
    Embedding.objects.bulk_create(rows, batch_size=500)
    return np.array([row.id for row in chunks])


def test_a_scope_with_a_thousandth_of_the_chunks_gets_full_results(
    in_acme, monkeypatch, django_assert_num_queries
):
    monkeypatch.setattr(keyword, "POSTINGS_PER_TERM", 100)
    chance = np.random.default_rng(1)
    vectors = {"wide": unit_vectors(chance, 4_995), "narrow": unit_vectors(chance, 5)}
    ids = {
        "wide": store("wide", vectors["wide"], "refund refund"),
        "narrow": store("narrow", vectors["narrow"], "refund of a long and wordy kind"),
    }
    assert set(keyword.search_keywords([{"refund": 1.0}], scopes=["narrow"], limit=50)) == set(ids["narrow"])
    assert len(ids["wide"]) > pgvector.EXACT_UP_TO
    space = active_space()
    for scope, limit, statements in (("narrow", 4, 2), ("wide", 100, 1)):
        hits = 0
        for query in unit_vectors(chance, 10):
            with django_assert_num_queries(statements):  # A second one compares every vector.
                found = dense.search_vectors(space, query.tolist(), scopes=[scope], limit=limit)
            assert len(found) == limit
            hits += len(set(found) & set(ids[scope][np.argsort(-vectors[scope] @ query)[:limit]]))
        assert hits >= 0.95 * 10 * limit
