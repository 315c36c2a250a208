from datetime import timedelta

import pytest

from apps.memory import learning
from tests.scripted import drafts

CANNOT_ANSWER = drafts(action="handoff")


@pytest.fixture
def routed(in_acme, model, monkeypatch):
    """Acme with one article, and a model that repeats what it is told, so that words spread as they would."""
    monkeypatch.setattr(learning, "PAUSE", timedelta(0))
    in_acme.learn()
    for feature in ("chat", "answer", "memory"):
        model.serve(in_acme, feature, provider={"prices": {"small": {"input": 1000, "output": 2000}}})

    def last(body):
        return body["messages"][-1]["content"]

    model.will(
        chat=last,
        rewrite=lambda body: {"question": ""},
        draft=CANNOT_ANSWER,
        summary=lambda body: {
            "summary": last(body).partition("new_messages")[2],
            "facts": [],
            "outdated": [],
        },
    )
    return in_acme
