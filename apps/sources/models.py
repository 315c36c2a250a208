import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _
from pgvector.django import HalfVectorField


class Document(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending", _("Pending")
        READY = "ready", _("Ready")
        FAILED = "failed", _("Failed")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    external_id = models.TextField(_("external id"), unique=True)
    title = models.TextField(_("title"))
    url = models.TextField(_("link"), blank=True)
    scopes = ArrayField(models.TextField(), default=list, blank=True, verbose_name=_("scopes"))
    text = models.TextField(_("text"), blank=True)
    page_starts = ArrayField(models.IntegerField(), default=list, blank=True)
    original = models.FileField(max_length=300, blank=True)
    file_name = models.TextField(_("file"), blank=True)
    digest = models.CharField(max_length=64, editable=False)
    revision = models.PositiveIntegerField(default=0, editable=False)
    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.PENDING)
    error = models.TextField(_("error"), blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        ordering = ["-created_at", "id"]
        verbose_name = _("document")
        indexes = [models.Index(fields=["-created_at"], name="document_newest")]

    def __str__(self) -> str:
        return self.title or self.external_id


class Chunk(models.Model):
    """A stored `Piece`. Replacing a document makes new chunks, so an id always means the same words."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="chunks", db_index=False)
    start = models.IntegerField()
    end = models.IntegerField()
    text = models.TextField()
    headings = ArrayField(models.TextField(), default=list)
    lead_in = models.TextField(blank=True)
    lead_in_start = models.IntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "start"], name="chunk_place")]

    def __str__(self) -> str:
        return f"{self.document_id} [{self.start}:{self.end}]"


class Posting(models.Model):
    """One term in one chunk, with what BM25 needs to score it."""

    pk = models.CompositePrimaryKey("chunk_id", "term")
    chunk = models.ForeignKey(Chunk, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    term = models.TextField(db_collation="C")
    frequency = models.IntegerField()
    length = models.IntegerField(help_text="Terms in the chunk.")
    weight = models.FloatField(
        help_text="Orders a term's postings, best first, so that a search can stop early."
    )

    class Meta:
        indexes = [
            models.Index(
                fields=["term", "-weight"], include=["chunk", "frequency", "length"], name="posting_best"
            )
        ]

    def __str__(self) -> str:
        return f"{self.term} in {self.chunk_id}"


class Term(models.Model):
    """How many chunks hold a term. The row for the empty term counts all chunks, and all their terms."""

    term = models.TextField(primary_key=True, db_collation="C")
    chunks = models.IntegerField()
    occurrences = models.BigIntegerField()

    def __str__(self) -> str:
        return self.term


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
    """Each space has its own HNSW index on `vector::halfvec(dimension)`: see `spaces.py`."""

    pk = models.CompositePrimaryKey("chunk_id", "space_id")
    chunk = models.ForeignKey(Chunk, models.CASCADE, related_name="embeddings", db_index=False)
    space = models.ForeignKey(EmbeddingSpace, models.CASCADE, related_name="+", db_index=False)
    vector = HalfVectorField()

    def __str__(self) -> str:
        return f"{self.chunk_id} in {self.space_id}"
