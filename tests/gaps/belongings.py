from django.utils import timezone

from apps.conversations.models import Turn
from apps.gaps.models import Gap, Unanswered
from tests.belongings import HOSTILE


def furnish(world):
    gap = Gap.objects.create(question=HOSTILE, volume=1, centre=[1, 0], last_asked_at=timezone.now())
    turn = Turn.objects.earliest("created_at")
    Unanswered.objects.update_or_create(turn=turn, defaults={"gap": gap, "wording": HOSTILE, "retry": turn})
    return {"gap_id": str(gap.id), "turn_id": str(turn.id)}
