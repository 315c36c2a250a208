from django.utils import timezone

from apps.operations.models import Erasure
from tests.belongings import HOSTILE


def furnish(world):
    erasure = Erasure.objects.create(requested_by=HOSTILE, stage="finished", finished_at=timezone.now())
    return {"erasure_id": str(erasure.id)}
