"""Do unanswered questions of one meaning end up in one gap, and no others with them?"""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from apps.common.tenancy import enter_tenant
from apps.conversations.commit import commit_turn
from apps.conversations.decisions import HandOff
from apps.conversations.inbound import ask
from apps.conversations.models import Handoff
from apps.gaps.models import Unanswered
from apps.jobs.runner import drain
from apps.tenants.access import SYSTEM
from apps.tenants.lifecycle import create_tenant, delete_tenant
from eval.question_sets import read_rows


def run(data: Path, limit: int | None) -> None:
    rows = [row for row in read_rows(data / "bitext_handoff" / "cases.jsonl") if row["kind"] == "other"][
        :limit
    ]
    tenant = create_tenant("gaps")
    with enter_tenant(tenant):
        intents = {}
        for row in rows:
            turn = ask(row["question"], surface="eval", actor=SYSTEM)
            commit_turn(turn, HandOff(Handoff.Reason.NO_ANSWER))
            intents[turn.id] = row["intent"]
        drain()
        placed = [(gap, intents[turn]) for turn, gap in Unanswered.objects.values_list("turn", "gap")]
    delete_tenant(tenant, actor=SYSTEM)
    gaps, both = Counter(gap for gap, _ in placed), Counter(placed)
    together, alike = _pairs(gaps.values()), _pairs(Counter(intents.values()).values())
    print(f"Bitext: {len(rows)} questions of {len(set(intents.values()))} intents made {len(gaps)} gaps")
    print(f"  Pairs in one gap that share an intent: {_pairs(both.values()) / (together or 1):.0%}")
    print(f"  Pairs of one intent that share a gap: {_pairs(both.values()) / (alike or 1):.0%}")


def _pairs(sizes: Iterable[int]) -> int:
    return sum(size * (size - 1) // 2 for size in sizes)
