"""What the commonest requests cost, in statements and model runs. A rise here is a slower product."""

from collections import Counter
from contextlib import contextmanager

import pytest
from django.db import connection

from apps.console.demo.installation import articles
from apps.conversations.inbound import ask
from apps.inference import local
from apps.inference.local.catalogue import EMBEDDER, ENTAILER, READER, RERANKER
from apps.inference.local.encoder import Encoder
from apps.jobs.runner import run_next
from apps.sources.retrieval import retrieve
from apps.tenants.access import SYSTEM
from tests.scripted import drafts

QUESTION = "How long do I have to return a bike?"
QUOTE = "You can return a bike or accessory within 30 days of delivery for a refund."


@pytest.fixture
def help_centre(in_acme):
    for article in articles():
        if article.slug in ("returns", "refunds", "warranty", "warranty-claims"):
            in_acme.learn(article.text, title=article.title)
    return in_acme


@contextmanager
def counting():
    counts, run_one = Counter(), Encoder._run_one

    def statement(execute, *arguments):
        counts["statements"] += 1
        return execute(*arguments)

    def run(encoder, encoding):
        runs.append(next(spec for spec, loaded in local._loaded.items() if loaded is encoder))
        return run_one(encoder, encoding)

    runs = []
    with connection.execute_wrapper(statement), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Encoder, "_run_one", run)
        yield counts
    counts.update(runs)


def a_turn():
    with counting() as counts:
        turn = ask(QUESTION, surface="api", actor=SYSTEM)
        run_next("turns")
    turn.refresh_from_db()
    assert turn.result == "answered"
    return counts


def test_a_search_without_reranking(help_centre):
    with counting() as counts:
        assert retrieve(QUESTION, rerank=False).passages
    assert counts == {"statements": 9, EMBEDDER: 1}


def test_a_turn_with_local_models(help_centre):
    """How many lines are read depends on the passages, up to these bounds."""
    counts = a_turn()
    assert (counts["statements"], counts[READER], counts[ENTAILER]) == (55, 2, 0)
    assert counts[EMBEDDER] <= 32 and counts[RERANKER] <= 46


def test_a_turn_with_a_hosted_model(help_centre, model):
    model.serve(help_centre, "answer")
    model.will(draft=drafts(("You have 30 days from delivery to return a bike for a refund.", QUOTE)))
    a_turn()  # The first stores Tenet's own prompts.
    assert model.roles() == ["draft", "check", "judge"]
    help_centre.api.call("PATCH", "/providers/fake", {"options": {}})  # Empties the cache.
    assert a_turn() == {"statements": 98, EMBEDDER: 1, RERANKER: 16, ENTAILER: 1}
    assert len(model.roles()) == 6


def test_a_chat_completion_with_a_budget_and_a_rule(acme, model):
    model.serve(acme, "chat", provider={"credential": "a-key"})
    acme.api.post("/budgets", {"period": "day", "tokens": 10**6, "mode": "reject"})
    acme.api.post("/policies/rules", {"name": "Legal", "pattern": "my lawyer"})
    body = {"model": "chat", "messages": [{"role": "user", "content": "Hello"}]}
    with counting() as counts:
        response = acme.api.client.post("/v1/chat/completions", body, content_type="application/json")
    assert (response.status_code, counts, len(model.calls())) == (200, {"statements": 15}, 1)
