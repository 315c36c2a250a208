import uuid

from django.db import models
from django.utils.translation import gettext_lazy as _
from pgvector.django import HalfVectorField

from apps.inference.local.catalogue import EMBEDDER
from apps.sources.models.documents import Chunk

PGVECTOR = "pgvector"


class EmbeddingSpace(models.Model):
    """A model, its dimension and the store that indexes its vectors. Searches use the active space."""

    class Status(models.TextChoices):
        BUILDING = "building", _("Building")
        ACTIVE = "active", _("Active")
        RETIRED = "retired", _("Being removed")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    model = models.CharField(_("model"), max_length=300, help_text=_("A preset, or provider/model."))
    local_model = models.TextField(blank=True, help_text="What the preset stood for when it was chosen.")
    dimension = models.PositiveIntegerField(_("dimension"), help_text=_("0 until the model has been tried."))
    store = models.CharField(_("store"), max_length=20, default=PGVECTOR)
    url = models.TextField(_("address"), blank=True)
    credential = models.TextField(_("credential"), blank=True)
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.BUILDING)
    prepared = models.BooleanField(default=False, help_text="The model has run and the index exists.")
    error = models.TextField(_("indexing error"), blank=True)
    search_error = models.TextField(_("search error"), blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["status", "-created_at"]
        verbose_name = _("embedding space")
        constraints = [
            models.UniqueConstraint(
                fields=["status"], condition=~models.Q(status="retired"), name="one_active_and_one_building"
            )
        ]

    def __str__(self) -> str:
        return f"{self.model} in {self.store}"

    @property
    def multilingual(self) -> bool:
        """Its model is not known to be English only."""
        return self.local_model != EMBEDDER.name

    @property
    def is_mirrored(self) -> bool:
        return self.store != PGVECTOR


class Embedding(models.Model):
    """Every vector is kept here, whichever store indexes it."""

    pk = models.CompositePrimaryKey("chunk_id", "space_id")
    chunk = models.ForeignKey(Chunk, models.CASCADE, related_name="embeddings", db_index=False)
    space = models.ForeignKey(EmbeddingSpace, models.CASCADE, related_name="+", db_index=False)
    vector = HalfVectorField()
    digest = models.CharField(max_length=64, help_text="The chunk's, when it was embedded.")
    conversion = models.CharField(max_length=30, blank=True, help_text="Of the local model that made it.")

    def __str__(self) -> str:
        return f"{self.chunk_id} in {self.space_id}"


class UnmirroredChunk(models.Model):
    """An outside store has yet to hear of a change to this chunk, which may be its deletion."""

    space = models.ForeignKey(EmbeddingSpace, models.CASCADE, related_name="backlog")
    chunk_id = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.chunk_id} in {self.space_id}"
