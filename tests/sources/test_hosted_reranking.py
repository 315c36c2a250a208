import pytest

from apps.inference.models import Trace
from apps.sources.hosted_reranking import retrieve_as_routed
from tests.loopback import Reply, serving

QUERY = "How long do I have to return a bike? I am ann@example.com"


def prefers_refunds(request):
    scores = [float("Refunds reach" in text) for text in request.json["documents"]]
    return Reply({"results": [{"index": n, "relevance_score": score} for n, score in enumerate(scores)]})


@pytest.mark.parametrize(
    ("respond", "first", "status"),
    [(prefers_refunds, "Refunds reach", "ok"), (lambda request: Reply({}, 500), "30 days", "failed")],
)
def test_the_route_ranks_and_the_local_model_stands_in(in_acme, settings, respond, first, status):
    in_acme.learn()
    with serving(respond) as cohere:
        settings.TENET_ALLOW_HOSTS = [cohere.address]
        in_acme.api.post(
            "/providers", {"name": "co", "kind": "cohere", "base_url": cohere.url, "credential": "k"}
        )
        in_acme.api.call("PUT", "/routes/rerank", {"models": ["co/rerank-v3.5"], "retries": 0})
        [best] = retrieve_as_routed(QUERY, limit=1).passages
    assert first in best.piece.text and Trace.objects.get().status == status
    assert b"ann@" not in cohere.requests[0].body
