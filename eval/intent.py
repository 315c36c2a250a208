"""How often a request for a person is recognised, and how often anything else is taken for one."""

from pathlib import Path

from apps.conversations.intent import Intent, classify
from eval.figures import Share, show
from eval.question_sets import read_rows

QUESTION_SETS = ("doc2dial", "mtrag_un", "squad2", "clinc_oos")


def run(data: Path, limit: int | None) -> None:
    rows = read_rows(data / "bitext_handoff" / "cases.jsonl")[:limit]
    print("bitext_handoff: taken as a request for a person")
    for label, kind in (("requests for a person", "wants_human"), ("other requests", "other")):
        intents = [classify(row["question"]) for row in rows if row["kind"] == kind]
        show(label, Share.of(intent is Intent.WANTS_PERSON for intent in intents))
    print("Other sets: taken as a request for a person / as small talk")
    for name in QUESTION_SETS:
        intents = [classify(row["question"]) for row in read_rows(data / name / "cases.jsonl")[:limit]]
        show(
            name,
            Share.of(intent is Intent.WANTS_PERSON for intent in intents),
            Share.of(intent not in (Intent.WANTS_PERSON, Intent.QUESTION) for intent in intents),
        )
