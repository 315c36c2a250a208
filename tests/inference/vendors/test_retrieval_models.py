"""Embeddings and reranking."""

import pytest

from apps.inference.contract import Failure, ProviderError, Usage
from tests.inference.vendors.cast import calling
from tests.inference.vendors.fakes.script import vector_of
from tests.loopback import Reply


def batches(call):
    return [len(call.vendor.embedded(request)) for request in call.server.requests]


@calling("embed")
def test_texts_are_embedded_in_order_within_the_vendors_batch_limit(call):
    limit = call.vendor.batch_limit
    texts = ["x" * (1 + number % 7) for number in range(limit + 1)]
    call.keep_connections_open()

    found = call(texts)

    assert list(found.vectors) == list(map(vector_of, texts))
    assert (found.usage, batches(call)) == (Usage(len(texts)), [limit, 1])
    assert len(call.connections) == 1


@calling("embed", kinds=["openai", "voyage"])
def test_long_texts_make_smaller_batches(call):
    call(["é" * 15_000] * 12)

    assert batches(call) == {"openai": [10, 2], "voyage": [3, 3, 3, 3]}[call.vendor.kind]


@calling("embed", "rerank")
def test_no_texts_need_no_request(call):
    found = call([])

    assert (getattr(found, "vectors", found), call.server.requests) == ([], [])


@calling("embed")
@pytest.mark.parametrize(
    "vector",
    [lambda text: [], lambda text: [float("nan")], lambda text: [1.0] * len(text)],
    ids=["empty", "nan", "ragged"],
)
def test_vectors_must_be_numbers_and_of_one_length(call, vector):
    call.server.respond = lambda request: Reply(call.vendor.embeddings(request, vector))

    with pytest.raises(ProviderError) as raised:
        call(["a", "bb"])

    assert raised.value.failure is Failure.BROKEN_REPLY


@calling("embed", kinds=["openai-compatible"])
def test_a_missing_vector_is_noticed(call):
    call.will_send({"data": [{"embedding": [1.0]}]})

    assert call(["a"]).usage is None
    with pytest.raises(ProviderError, match="1 vectors for 2 texts"):
        call(["a", "b"])


@calling("embed", kinds=["voyage"])
def test_voyage_is_told_a_query_from_a_document(call):
    for purpose in ("query", "document"):
        call.adapter.embed("voyage-4", ["a"], purpose=purpose, seconds=60)

    assert [request.json["input_type"] for request in call.server.requests] == ["query", "document"]


@calling("rerank")
def test_scores_come_back_in_the_order_given(call):
    texts = ["x" * (1 + number % 7) for number in range(1001)]

    assert call(texts) == [len(text) / 100 for text in texts]
    assert [len(request.json["documents"]) for request in call.server.requests] == [1000, 1]


@calling("rerank")
def test_every_text_must_be_scored(call):
    call.will_send({"results": [{"index": 1, "relevance_score": 0.5}]})

    with pytest.raises(ProviderError, match="one score for each text"):
        call(["a", "b"])
