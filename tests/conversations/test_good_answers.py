"""Correct answers must get through. `paraphrases.jsonl` is model-written, about the demo's articles."""

import json
from pathlib import Path

from apps.console.demo.installation import articles
from apps.conversations.inbound import ask
from apps.jobs.runner import drain
from apps.sources.documents import put_text
from apps.tenants.access import SYSTEM
from tests.scripted import drafts

CASES = [
    json.loads(line) for line in Path(__file__).with_name("paraphrases.jsonl").read_text("utf-8").splitlines()
]


def test_nine_in_ten_correct_paraphrases_are_sent_unrepaired(in_acme, model):
    for article in articles():
        put_text(article.slug, article.title, article.text)
    drain()
    model.serve(in_acme, "answer")
    stopped = []
    for case in CASES:
        model.will(draft=[drafts((case["text"], *case["quotes"])), drafts(action="handoff")])
        turn = ask(case["question"], surface="api", actor=SYSTEM)
        drain("turns")
        turn.refresh_from_db()
        if not turn.reply.text.startswith(case["text"]):
            stopped.append(
                [
                    (claim["text"], claim["reason"], claim["score"])
                    for stage in turn.stages
                    for claim in stage.get("claims", ())
                ]
            )
    assert len(CASES) == 50 and len(stopped) <= 5, stopped
