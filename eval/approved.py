"""Does an approved answer go to the question that it was written for, and to no other?"""

import json
from pathlib import Path

from apps.conversations.same_question import Known, find_same_question
from apps.sources.inquiry import inquire
from eval.figures import Share, show

QUESTIONS = Path(__file__).with_name("approved_questions.jsonl")


def run(data: Path | None, limit: int | None) -> None:
    with QUESTIONS.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    for name, unseen in (("that the rule was tuned on", False), ("written afterwards", True)):
        print(f"Approved answers, on model-labelled questions {name}")
        chosen = [row for row in rows if row.get("unseen", False) is unseen][:limit]
        for kind, label in (("same", "rewordings matched"), ("other", "near misses matched")):
            matched = (
                find_same_question(inquire(asked).question, [Known(row["question"], row["answer"])])
                is not None
                for row in chosen
                for asked in row[kind]
            )
            show(label, Share.of(matched))
