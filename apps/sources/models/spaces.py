from django.db import models
from pgvector.django import HalfVectorField

from apps.sources.models.documents import Chunk


class EmbeddingSpace(models.Model):
    """Vectors can be compared only within one space. Searches use the active one."""

    model = models.CharField(max_length=200)
    dimension = models.PositiveIntegerField()
    active = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["active"], condition=models.Q(active=True), name="one_active_space"
            )
        ]

    def __str__(self) -> str:
        return self.model


class Embedding(models.Model):
    """Each space has its own HNSW index on `vector::halfvec(dimension)`: see `spaces/registry.py`."""

    pk = models.CompositePrimaryKey("chunk_id", "space_id")
    chunk = models.ForeignKey(Chunk, models.CASCADE, related_name="embeddings", db_index=False)
    space = models.ForeignKey(EmbeddingSpace, models.CASCADE, related_name="+", db_index=False)
    vector = HalfVectorField()

    def __str__(self) -> str:
        return f"{self.chunk_id} in {self.space_id}"
