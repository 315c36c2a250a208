"""The different ways in which a gap's question was asked, and how each fared when it was retried."""

from dataclasses import dataclass

from django.db.models import Count, Min

from apps.conversations.models import Turn
from apps.gaps.models import Gap, Unanswered

MAX_WORDINGS = 20


@dataclass(frozen=True)
class Wording:
    first: Unanswered
    """It stands for the others in a retry."""
    times: int

    @property
    def text(self) -> str:
        return self.first.wording

    @property
    def is_answered(self) -> bool:
        retry = self.first.retry
        return not self.first.retry_is_due and retry is not None and retry.result == Turn.Result.ANSWERED


def wordings_of(gap: Gap, *, at_most: int = MAX_WORDINGS) -> list[Wording]:
    """The commonest first."""
    counted = gap.questions.values_list("folded").annotate(times=Count("*"), since=Min("turn__created_at"))
    times = {folded: count for folded, count, _since in counted.order_by("-times", "since")[:at_most]}
    firsts = gap.questions.filter(folded__in=times).order_by("folded", "turn__created_at").distinct("folded")
    found = {first.folded: first for first in firsts.select_related("turn", "retry__reply")}
    return [Wording(found[folded], count) for folded, count in times.items()]
