from apps.sources.models import EmbeddingSpace
from tests.belongings import HOSTILE


def furnish(world):
    space = EmbeddingSpace.objects.create(
        model=f"own/{HOSTILE}", dimension=2, status="retired", error=HOSTILE
    )
    return {"space_id": str(space.id)}
