from datetime import timedelta

import pytest
from django.db.models.functions import Now

from apps.conversations.inbound import ask
from apps.jobs.backlog import report_backlogs
from apps.jobs.models import Job
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM
from tests.evals.testing import RETURN, new_set, run


def by(label, points):
    assert {labels.get("agent.tenant", "acme") for labels, _ in points} == {"acme"}
    return {labels[label]: value for labels, value in points}


def test_tokens_cost_latency_and_cache_hits(acme, model, exported):
    model.serve(acme, provider={"prices": {"*": {"input": 1000, "output": 2000}}})
    with exported() as collector:
        for _ in range(3):
            acme.api.post("/chat", {"messages": [{"role": "user", "content": "Hi"}], "temperature": 0})
    points = collector.points
    assert by("gen_ai.token.type", points("gen_ai.client.token.usage")) == {
        "input": (1, 20),
        "output": (1, 10),
    }
    assert by("agent.tenant", points("agent.cost")) == {"acme": pytest.approx(0.04)}
    assert by("agent.cache", points("agent.cache.lookups")) == {"miss": 1, "hit": 2}
    assert by("gen_ai.request.model", points("gen_ai.client.operation.duration"))["small"][0] == 1


def test_turns_and_conversations_are_counted_by_outcome(in_acme, exported):
    with exported() as collector:
        for text in ("Hello", "Hello", "I want to talk to a person"):
            ask(text, surface="api", actor=SYSTEM)
        drain("turns")
    turns = by("agent.outcome", collector.points("agent.turn.duration"))
    assert {outcome: count for outcome, (count, _) in turns.items()} == {"smalltalk": 2, "handed_off": 1}
    assert by("agent.outcome", collector.points("agent.conversation.outcomes")) == {"handed_off": 1}
    assert by("agent.stage", collector.points("agent.stage.duration"))["intent"][0] == 3


def test_queue_lag_counts_only_work_that_could_run(database, exported):
    hour = timedelta(hours=1)
    Job.objects.create(kind="a", queue="turns", due_at=Now() - hour)
    Job.objects.create(kind="a", queue="sends", due_at=Now() + hour)
    Job.objects.create(kind="a", queue="sends", due_at=Now() - hour, dead_at=Now())
    with exported() as collector:
        report_backlogs()
    lag = by("agent.queue", collector.points("agent.queue.lag"))
    assert lag["turns"] >= 3600 and (lag["sends"], lag["indexing"]) == (0, 0)
    assert by("agent.queue", collector.points("agent.queue.waiting")) == {
        "turns": 1,
        "sends": 0,
        "indexing": 0,
    }
    assert by("agent.queue", collector.points("agent.queue.dead_letters"))["sends"] == 1


def test_a_test_run_reports_its_recall(acme, exported):
    acme.learn()
    with exported() as collector:
        run(acme, new_set(acme, RETURN))
    recall = by("agent.stage", collector.points("agent.eval.recall"))
    assert recall == dict.fromkeys(["keyword", "dense", "fused", "reranked"], 1)
    assert not collector.points("agent.turn.duration")
